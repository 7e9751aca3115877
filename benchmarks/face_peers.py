"""Other people's face pipelines, from the bytes of a picture to the embedding of its central face."""

import io
import tempfile
from pathlib import Path

import cv2
import numpy as np

from biokeep.engine.face import files


class OpenCv:
    name = "OpenCV YuNet + SFace"

    def __init__(self):
        import onnx

        cv2.setNumThreads(1)
        yunet, sface = files.obtain(*files.SFACE_FILES)
        self._detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320), 0.6)
        # The published file lists its weights as inputs, which OpenCV refuses.
        model = onnx.load(sface)
        del model.graph.input[1:]
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(model, path := str(Path(folder, "sface.onnx")))
            self._embedder = cv2.FaceRecognizerSF.create(path, "")

    def extract(self, data):
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        size = picture.shape[1::-1]
        if size != self._detector.getInputSize():
            self._detector.setInputSize(size)
        faces = self._detector.detect(picture)[1]
        if faces is None:
            return None
        face = min(faces, key=lambda face: np.linalg.norm(face[:2] + face[2:4] / 2 - np.divide(size, 2)))
        embedding = self._embedder.feature(self._embedder.alignCrop(picture, face)).ravel()
        return embedding / np.linalg.norm(embedding)


class FaceRecognition:
    name = "face_recognition"

    def __init__(self):
        import face_recognition

        self._library = face_recognition

    def extract(self, data):
        picture = self._library.load_image_file(io.BytesIO(data))
        boxes = self._library.face_locations(picture)
        if not boxes:
            return None
        height, width, _ = picture.shape
        box = min(boxes, key=lambda box: np.hypot(box[0] + box[2] - height, box[1] + box[3] - width))
        return self._library.face_encodings(picture, [box])[0]


PEERS = {"sface": OpenCv, "builtin": FaceRecognition}


def similarity_matrix(peer, items):
    """Minus the Euclidean distance, which is how both peers rank. NaN where no face was found."""
    embeddings = (peer.extract(item.path.read_bytes()) for item in items)
    rows = np.array([np.full(128, np.nan) if each is None else each for each in embeddings])
    squares = np.sum(rows**2, axis=1)
    return -np.sqrt(np.maximum(squares[:, None] + squares - 2 * rows @ rows.T, 0))
