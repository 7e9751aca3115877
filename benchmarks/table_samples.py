"""The table's rows for records, pictures, video and evaluation."""

import io
import itertools
from functools import partial

import cv2
import numpy as np
from face_peers import OpenCv
from finger_data import nbis_extractor
from PIL import Image, ImageFilter, ImageOps
from records_speed import PLAIN
from service_setup import as_jpeg, small_portrait
from table_timing import row

import biorecords
from biokeep import engine as engines
from biokeep import evaluation
from biokeep.engine.face import files as model_files
from biokeep.gallery import explaining
from biokeep.gallery.callers import COMMAND_LINE
from biokeep.video.source import frames
from biokeep.video.watcher import Watcher
from biorecords import pictures
from support.samples import photo, print_of
from video.scenes import Scene, head


def record_rows(use, given, data, target):
    (path := use.site.home / "record").write_bytes(data)
    out, record = ("-o", use.site.home / "out", "--force"), biorecords.loads(data)
    peers = {"construct": lambda: PLAIN.parse(data)} if data.startswith(b"FMR") else {}
    tools = {
        "inspect": (lambda: biorecords.loads(data), (), {}),
        "validate": (lambda: biorecords.validate(data), (), {}),
        "convert": (
            lambda: biorecords.dumps(biorecords.convert(record, target)),
            ("--to", target, *out),
            {"to": target},
        ),
        "render": (lambda: biorecords.render(record), out, {}),
    }
    for name, (library, flags, fields) in tools.items():
        cli = partial(use.cli, "record", name, path, *flags)
        yield row(
            f"record {name}", given, library, cli, use.form(f"records/{name}", record=data, **fields), **peers
        )
        peers = {}


def picture_rows(use, options):
    """The library makes a template; REST also verifies it."""
    portrait = small_portrait()
    frame = portrait.resize((1920, 1080)).filter(ImageFilter.BoxBlur(200))
    frame.paste(portrait.resize((800, 800)), (500, 200))
    faces, opencv, nbis = engines.load(options.engine), OpenCv(), nbis_extractor()
    for picture in (portrait, frame):
        data = as_jpeg(picture)
        rest = use.form("galleries/g/verify", subject="ada", face=data)
        given = "{}x{}".format(*picture.size)
        yield row(
            "face to template",
            given,
            partial(faces.extract, data),
            None,
            rest,
            OpenCV=partial(opencv.extract, data),
        )
    small = Image.open(io.BytesIO(print_of(1, 1)))
    for picture in (small, ImageOps.expand(small, (240, 175), 255)):
        data = pictures.encode(np.array(picture), pictures.PictureCodec.PNG)
        library, rest = (
            partial(engines.load("finger").extract, data),
            use.form("galleries/g/verify", subject="ada", finger=data),
        )
        yield row(
            "finger to template",
            "{}x{}".format(*picture.size),
            library,
            None,
            rest,
            NBIS=partial(nbis.extract_minutiae, data),
        )


def detection_rows(use):
    picture = as_jpeg(Image.open(io.BytesIO(photo("collins"))))
    for feature, fields in (("detect", {}), ("detect, with expression", {"expression": True})):
        request = explaining.DetectRequest(face=picture, **fields)
        library = partial(explaining.detect, use.service, COMMAND_LINE, request)
        yield row(feature, "512x512", library, None, use.form("detect", face=picture, **fields))


def video_row(use, options, seconds):
    """Someone is in view for the last two seconds. The command also asks the door for its decision."""
    scene = Scene(1280, 720, rate=25).show(seconds - 2).show(2, (head("collins", 300), 0.4))
    path, faces = str(scene.save(use.site.home / f"{seconds}.mp4")), engines.load(options.engine)
    detector = cv2.FaceDetectorYN.create(str(model_files.YUNET.find()), "", (1280, 720))
    return row(
        "watch",
        f"{seconds} s of 720p",
        lambda: list(Watcher(faces).approaches(frames(path))),
        partial(use.cli, "watch", path, "--door", "front", "--url", use.api.base_url, "--key", use.api.key),
        OpenCV=lambda: [detector.detect(frame.pixels()) for frame in frames(path)],
    )


def evaluation_row(use, count):
    (folder := use.site.home / f"prints{count}").mkdir()
    for finger, impression in itertools.product(range(count // 4), range(4)):
        (folder / f"{finger}_{impression}.png").write_bytes(print_of(finger, impression))
    library = partial(evaluation.evaluate, engines.load("finger"), folder)
    return row(
        "evaluate", f"{count} prints", library, partial(use.cli, "evaluate", folder, "--engine", "finger")
    )
