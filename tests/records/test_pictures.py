import io
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from biorecords import pictures
from biorecords.pictures import PictureCodec, PictureError, wsq_segments, wsq_worker

Y, X = np.mgrid[:96, :128]
GREY = (120 + 60 * np.sin(X / 2 + Y / 3) + (X - Y) / 3).astype(np.uint8)
COLOUR = np.dstack([X * 2, Y * 2, 255 - X - Y]).astype(np.uint8)
# How a picture is stored so that the orientation brings it upright.
STORED = {
    1: lambda pixels: pixels,
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def saved(image, format, **options):
    output = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(output, format, **options)
    return output.getvalue()


def error_of(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, np.uint8)
    return np.abs(found.astype(int) - expected).mean()


def refusal(data):
    with pytest.raises(PictureError) as caught:
        pictures.decode(data, "L")
    return caught.value


@pytest.mark.parametrize("codec", PictureCodec)
def test_each_codec_is_told_by_its_content_and_decoded(codec):
    data = pictures.encode(GREY, codec)
    info = pictures.probe(data)
    assert (pictures.sniff(data), info.codec, info.width, info.height) == (codec, codec, 128, 96)
    assert error_of(pictures.decode(data, "L"), GREY) <= (0 if info.lossless else 2)
    assert error_of(pictures.decode(data, "RGB"), np.dstack([GREY] * 3)) <= 2


@pytest.mark.parametrize("codec", PictureCodec)
@pytest.mark.parametrize("kept", [0.1, 0.6, 0.9])
def test_a_truncated_file_is_refused(codec, kept):
    data = pictures.encode(np.random.default_rng(1).integers(0, 256, (96, 128), np.uint8), codec)
    error = refusal(data[: int(len(data) * kept)])
    assert (error.code, str(error)) == (
        "damaged_picture",
        f"the {codec.name} picture is truncated or damaged",
    )


@pytest.mark.parametrize(
    "data", [b"", b"hello", b"%PDF-1.7", b"<svg/>", b"BMW is a make of car, not a bitmap"]
)
def test_an_unknown_format_is_refused_with_the_known_ones(data):
    error = refusal(data)
    assert error.code == "unknown_format"
    assert "JPEG, PNG" in str(error)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientations_come_out_upright(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(STORED[orientation](COLOUR), format, exif=exif)
    assert error_of(pictures.decode(data, "RGB"), COLOUR) < 3
    assert pictures.probe(data).upright == (orientation == 1)


def test_the_stored_orientation_can_be_kept():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert error_of(pictures.decode(saved(COLOUR, "PNG", exif=exif), "RGB", upright=False), COLOUR) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_data_does_not_spoil_the_picture(format):
    data = saved(COLOUR, format, exif=b"Exif\0\0not a TIFF header", quality=95)
    assert pictures.probe(data).upright
    assert error_of(pictures.decode(data, "RGB"), COLOUR) < 3


@pytest.mark.parametrize(
    ("mode", "format"),
    [("P", "PNG"), ("P", "BMP"), ("RGBA", "PNG"), ("RGBA", "TIFF"), ("CMYK", "JPEG"), ("CMYK", "TIFF")],
)
def test_palette_alpha_and_cmyk_give_the_same_colours(mode, format):
    image = Image.fromarray(COLOUR)
    data = saved(image.quantize() if mode == "P" else image.convert(mode), format)
    assert error_of(pictures.decode(data, "RGB"), COLOUR) < 4
    assert not pictures.probe(data).plain_colours


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_ink_on_a_transparent_ground_is_dark_on_white(mode):
    ink = Image.fromarray(np.dstack([np.zeros_like(GREY), 255 - GREY])).convert(mode)
    assert error_of(pictures.decode(saved(ink, "PNG"), "L"), GREY) < 1


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM", "JPEG2000"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_grey_is_scaled_not_clipped(format, bits):
    data = saved(np.rint(GREY / 255 * (2**bits - 1)).astype("u2"), format)
    assert pictures.probe(data).bits == 16
    assert error_of(pictures.decode(data, "L"), GREY) < 1


def test_a_bare_codestream_and_its_wavelet_are_recognised():
    data = saved(GREY, "JPEG2000", no_jp2=True, irreversible=True)
    assert not pictures.probe(data).lossless
    assert error_of(pictures.decode(data, "L"), GREY) < 2


def test_a_progressive_jpeg_with_a_video_after_it_is_read():
    data = saved(COLOUR, "JPEG", progressive=True, quality=95) + np.random.default_rng(1).bytes(10_000_000)
    assert error_of(pictures.decode(data, "RGB"), COLOUR) < 3


def test_a_48_megapixel_jpeg_is_read_whole_or_reduced():
    data = saved(Image.new("L", (8064, 6048), 90), "JPEG")
    assert pictures.decode(data, "L").shape == (6048, 8064)
    assert pictures.decode(data, "L", at_least=1000).shape == (756, 1008)


def png_claiming(width, height):
    data = pictures.encode(GREY, PictureCodec.PNG)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def overwritten(data, marker, offset, new):
    at = data.index(marker) + offset
    return data[:at] + new + data[at + len(new) :]


def wsq_claiming(side):
    data = pictures.encode(GREY, PictureCodec.WSQ)
    return overwritten(data, b"\xff\xa2\0\x11", 6, struct.pack(">HH", side, side))


def codestream_claiming(side, tile, **options):
    sizes = struct.pack(">6I", side, side, 0, 0, tile, tile)
    return overwritten(saved(GREY, "JPEG2000", no_jp2=True, **options), b"\xff\x51", 6, sizes)


def codestream_with(segment):
    """`segment` overrides the coding style, from the tile's own header."""
    data = codestream_claiming(2000, 2000)
    at = data.index(b"\xff\x93")
    return data[:at] + segment + data[at:]


def png_with(kind, content, count):
    data, chunk = pictures.encode(GREY, PictureCodec.PNG), kind + content
    return data[:33] + (len(content).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)) * count + data[33:]


def jpeg_of_many_scans():
    data = saved(GREY, "JPEG", progressive=True)
    return data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 5000 + data[-2:]


BOMBS = {
    "png just past the limit": lambda: png_claiming(8500, 8500),
    "png past pillow's warning": lambda: png_claiming(10_000, 10_000),
    "png of gigapixels": lambda: png_claiming(100_000, 100_000),
    "png of one column": lambda: png_claiming(1, 60_000_000),
    "png chunks": lambda: png_with(b"noTe", b"", 30_000),
    "jpeg segments": lambda: b"\xff\xd8" + b"\xff\xfe\0\2" * 30_000 + saved(GREY, "JPEG")[2:],
    "jpeg 2000 code blocks": lambda: codestream_claiming(4000, 4000, codeblock_size=(4, 4)),
    "jpeg 2000 precincts": lambda: codestream_with(bytes.fromhex("ff53 000b 00 01 0104040001 1111")),
    "jpeg 2000 layers": lambda: codestream_with(bytes.fromhex("ff52 000e 01 00 ffff 00 0104040001 6666")),
    "jpeg": lambda: overwritten(saved(GREY, "JPEG"), b"\xff\xc0", 5, b"\xf0\0\xf0\0"),
    "jpeg scans": jpeg_of_many_scans,
    "jpeg 2000": lambda: codestream_claiming(6000, 6000),
    "jpeg 2000 tiles": lambda: codestream_claiming(1020, 4),
    "pgm": lambda: b"P5 9000 9000 255 ",
    "pgm as text": lambda: b"P2 3000 3000 255 1 2 3",
    "wsq": lambda: wsq_claiming(60_000),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_from_its_header(bomb):
    assert refusal(BOMBS[bomb]()).code == "picture_too_large"


@pytest.mark.parametrize(("kind", "start"), [(b"zTXt", b"k\0\0"), (b"iTXt", b"k\0\1\0\0\0")])
def test_compressed_text_in_a_png_is_not_inflated(kind, start):
    data = png_with(kind, start + zlib.compress(bytes(2_000_000)), 100)
    assert error_of(pictures.decode(data, "L"), GREY) == 0


def test_a_jpeg_2000_file_of_many_tiles_layers_and_precincts_is_read():
    options = {"tile_size": (64, 64), "precinct_size": (32, 32), "codeblock_size": (16, 16)}
    data = saved(COLOUR, "JPEG2000", quality_layers=[40, 20, 0], num_resolutions=4, **options)
    assert error_of(pictures.decode(data, "RGB"), COLOUR) == 0


def test_a_wsq_file_that_overstates_its_size_never_reaches_the_decoder(monkeypatch):
    comments = (b"\xff\xa8\xff\xff" + bytes(65_533)) * 2
    data = b"\xff\xa0" + comments + wsq_claiming(4000)[2:]
    monkeypatch.delattr(wsq_worker, "call")
    with pytest.raises(pictures.PictureError, match="damaged"):
        pictures.decode(data, "L")


def test_a_wsq_file_without_its_end_never_reaches_the_decoder(monkeypatch):
    data = pictures.encode(GREY, PictureCodec.WSQ)
    monkeypatch.delattr(wsq_worker, "call")
    assert refusal(data[:-2]).code == "damaged_picture"


def test_damaged_wsq_files_do_not_take_the_process_or_the_next_picture_down():
    data, random = pictures.encode(GREY, PictureCodec.WSQ), np.random.default_rng(7)
    expected, refused = pictures.decode(data, "L"), 0
    for _ in range(40):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(4, len(data), 3)] = random.integers(0, 256, 3)
        try:
            assert pictures.decode(damaged.tobytes(), "L").dtype == np.uint8
        except PictureError:
            refused += 1
    assert refused
    assert error_of(pictures.decode(data, "L"), expected) == 0


def test_a_wsq_file_short_of_coefficients_shows_nothing_of_the_picture_before_it():
    def decoded_after(pixels):
        pictures.decode(pictures.encode(pixels, PictureCodec.WSQ), "L")
        return pictures.decode(short, "L")

    short, random = wsq_claiming(300), np.random.default_rng(3)
    first, second = (decoded_after(random.integers(0, 256, (300, 300), np.uint8)) for _ in range(2))
    assert error_of(first, second) == 0


def test_threads_get_their_own_wsq_pictures():
    files = [pictures.encode(GREY + 10 * shift, PictureCodec.WSQ) for shift in range(3)] * 4
    with ThreadPoolExecutor(3) as pool:
        decoded = list(pool.map(lambda data: pictures.decode(data, "L"), files))
    assert all(error_of(found, GREY + 10 * (n % 3)) < 2 for n, found in enumerate(decoded))


def test_only_wsq_has_a_resolution_that_counts():
    wsq = wsq_segments.with_resolution(pictures.encode(GREY, PictureCodec.WSQ), 128, 96, 1000)
    assert pictures.probe(wsq).dpi == 1000
    assert error_of(pictures.decode(wsq, "L"), GREY) < 2
    assert pictures.probe(saved(GREY, "PNG", dpi=(96, 96))).dpi is None


def test_wsq_refuses_colour():
    with pytest.raises(PictureError, match="must be grey"):
        pictures.encode(COLOUR, PictureCodec.WSQ)


def test_heic_without_its_extra_says_what_to_install(monkeypatch):
    data = pictures.encode(COLOUR, PictureCodec.HEIC)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    assert refusal(data).code == "heic_not_installed"


def test_importing_the_library_loads_no_picture_library():
    script = (
        "import sys, biorecords.pictures; sys.exit(any(m in sys.modules for m in ('PIL', 'cv2', '_wsq')))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_other_writers_wsq_files_are_decoded(shared):
    for file in (shared / "records/wsq").iterdir():
        info, pixels = pictures.probe(file.read_bytes()), pictures.decode(file.read_bytes(), "L")
        assert pixels.shape == (info.height, info.width)
        assert pixels.std() > 10
