"""What the standards' codes mean. Each edition maps its own numbers onto these."""

from enum import IntEnum, IntFlag, StrEnum
from typing import Self

# A number that an edition does not define is kept above this, so that it equals no named member.
UNLISTED = 1 << 32


class Kind(StrEnum):
    MINUTIAE = "minutiae"
    FINGER_IMAGE = "finger_image"
    FACE = "face"
    IRIS = "iris"


class Code(IntEnum):
    """An enumeration that also carries numbers it has no name for, as `CODE_<number>`."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int) or value < 0:
            return None
        member = int.__new__(cls, value)
        member._name_ = f"CODE_{value % UNLISTED}"
        member._value_ = value
        return member

    def __reduce_ex__(self, protocol: object) -> tuple[type[Self], tuple[int]]:
        return type(self), (int(self),)


class Position(Code):
    UNKNOWN = 0
    RIGHT_THUMB = 1
    RIGHT_INDEX = 2
    RIGHT_MIDDLE = 3
    RIGHT_RING = 4
    RIGHT_LITTLE = 5
    LEFT_THUMB = 6
    LEFT_INDEX = 7
    LEFT_MIDDLE = 8
    LEFT_RING = 9
    LEFT_LITTLE = 10
    RIGHT_FOUR_FINGERS = 13
    LEFT_FOUR_FINGERS = 14
    BOTH_THUMBS = 15
    UNKNOWN_PALM = 20
    RIGHT_FULL_PALM = 21
    RIGHT_WRITERS_PALM = 22
    LEFT_FULL_PALM = 23
    LEFT_WRITERS_PALM = 24
    RIGHT_LOWER_PALM = 25
    RIGHT_UPPER_PALM = 26
    LEFT_LOWER_PALM = 27
    LEFT_UPPER_PALM = 28
    RIGHT_OTHER_PALM = 29
    LEFT_OTHER_PALM = 30
    RIGHT_INTERDIGITAL = 31
    RIGHT_THENAR = 32
    RIGHT_HYPOTHENAR = 33
    LEFT_INTERDIGITAL = 34
    LEFT_THENAR = 35
    LEFT_HYPOTHENAR = 36
    RIGHT_INDEX_MIDDLE = 40
    RIGHT_MIDDLE_RING = 41
    RIGHT_RING_LITTLE = 42
    LEFT_INDEX_MIDDLE = 43
    LEFT_MIDDLE_RING = 44
    LEFT_RING_LITTLE = 45
    BOTH_INDEX_FINGERS = 46
    RIGHT_INDEX_TO_RING = 47
    RIGHT_MIDDLE_TO_LITTLE = 48
    LEFT_INDEX_TO_RING = 49
    LEFT_MIDDLE_TO_LITTLE = 50


class Impression(Code):
    LIVE_PLAIN = 0
    LIVE_ROLLED = 1
    NONLIVE_PLAIN = 2
    NONLIVE_ROLLED = 3
    LATENT = 4
    LATENT_TRACING = 5
    LATENT_PHOTO = 6
    LATENT_LIFT = 7
    SWIPE = 8
    VERTICAL_ROLL = 9
    LIVE_PALM = 10
    NONLIVE_PALM = 11
    LATENT_PALM = 12
    LATENT_PALM_TRACING = 13
    LATENT_PALM_PHOTO = 14
    LATENT_PALM_LIFT = 15
    OPTICAL_PLAIN = 20
    OPTICAL_ROLLED = 21
    NONOPTICAL_PLAIN = 22
    NONOPTICAL_ROLLED = 23
    CONTACTLESS_PLAIN = 24
    CONTACTLESS_ROLLED = 25
    NONOPTICAL_CONTACTLESS_PLAIN = 26
    NONOPTICAL_CONTACTLESS_ROLLED = 27
    OTHER = 28
    UNKNOWN = 29
    MOVING_CONTACTLESS_PLAIN = 41
    MOVING_CONTACTLESS_ROLLED = 42


class FingerTechnology(Code):
    UNKNOWN = 0
    WHITE_REFLECTION = 1
    WHITE_DIRECT = 2
    WHITE_TOUCHLESS = 3
    MONOCHROME_REFLECTION = 4
    MONOCHROME_DIRECT = 5
    MONOCHROME_TOUCHLESS = 6
    INFRARED_REFLECTION = 7
    INFRARED_DIRECT = 8
    INFRARED_TOUCHLESS = 9
    MULTISPECTRAL_REFLECTION = 10
    MULTISPECTRAL_DIRECT = 11
    MULTISPECTRAL_TOUCHLESS = 12
    ELECTROLUMINESCENT = 13
    CAPACITIVE = 14
    RADIO_FREQUENCY = 15
    THERMAL = 16
    PRESSURE = 17
    ULTRASOUND = 18
    MECHANICAL = 19
    GLASS_FIBRE = 20


class MinutiaKind(Code):
    OTHER = 0
    ENDING = 1
    BIFURCATION = 2


class EndingPlacement(Code):
    VALLEY_FORK = 0
    RIDGE_TIP = 1


class RidgeCountMethod(Code):
    FREE = 0
    FOUR_NEIGHBOURS = 1
    EIGHT_NEIGHBOURS = 2


class ResolutionUnit(Code):
    PER_INCH = 1
    PER_CM = 2


class Compression(Code):
    """How a record says that its picture is stored. The `_RGB` members occur in iris records only."""

    RAW = 0
    RAW_PACKED = 1
    WSQ = 2
    JPEG = 3
    JPEG2000_LOSSY = 4
    JPEG2000_LOSSLESS = 5
    PNG = 6
    JPEG2000 = 7
    PGM = 8
    JPEG_LS = 9
    RAW_RGB = 10
    JPEG_RGB = 11
    JPEG_LS_RGB = 12
    JPEG2000_RGB = 13


class AnnotationReason(Code):
    UNKNOWN = 0
    AMPUTATED = 1
    NO_USABLE_PRINT = 2
    OTHER = 3
    BANDAGED = 4
    DISABILITY = 5
    DISEASE = 6


class Gender(Code):
    UNSPECIFIED = 0
    MALE = 1
    FEMALE = 2
    UNKNOWN = 255
    OTHER = 256


class EyeColour(Code):
    UNSPECIFIED = 0
    BLACK = 1
    BLUE = 2
    BROWN = 3
    GREY = 4
    GREEN = 5
    MIXED = 6
    PINK = 7
    UNKNOWN = 255
    OTHER = 256
    HAZEL = 257
    MAROON = 258


class HairColour(Code):
    UNSPECIFIED = 0
    BALD = 1
    BLACK = 2
    BLOND = 3
    BROWN = 4
    GREY = 5
    WHITE = 6
    RED = 7
    UNKNOWN = 255
    OTHER = 256
    COLOURED = 257
    BLUE = 258
    SANDY = 259
    AUBURN = 260
    STRAWBERRY = 261
    GREEN = 262
    ORANGE = 263
    PINK = 264


class FaceImageType(Code):
    BASIC = 0
    FULL_FRONTAL = 1
    TOKEN = 2
    POST_PROCESSED = 3
    BASIC_3D = 0x80
    FULL_FRONTAL_3D = 0x81
    TOKEN_3D = 0x82
    OTHER = 256


class ColourSpace(Code):
    UNSPECIFIED = 0
    RGB24 = 1
    YUV422 = 2
    GREY8 = 3
    RGB48 = 4
    GREY16 = 5
    OTHER = 6


class FaceTechnology(Code):
    UNSPECIFIED = 0
    STILL = 1
    STILL_CAMERA = 2
    STILL_SCANNER = 3
    VIDEO = 4
    VIDEO_ANALOGUE = 5
    VIDEO_DIGITAL = 6
    UNKNOWN = 7


class LandmarkKind(Code):
    MPEG4 = 1
    ANTHROPOMETRIC = 2
    ANTHROPOMETRIC_3D = 3
    ANTHROPOMETRIC_NAME = 256


class FaceProperty(IntFlag):
    """Without SPECIFIED, an absent flag means nothing."""

    SPECIFIED = 1 << 0
    GLASSES = 1 << 1
    MOUSTACHE = 1 << 2
    BEARD = 1 << 3
    TEETH_SHOWING = 1 << 4
    BLINK = 1 << 5
    MOUTH_OPEN = 1 << 6
    LEFT_EYE_PATCH = 1 << 7
    RIGHT_EYE_PATCH = 1 << 8
    DARK_GLASSES = 1 << 9
    HEAD_COVERING = 1 << 10
    MEDICAL_CONDITION = 1 << 11
    BOTH_EYES_PATCHED = 1 << 12
    BIOMETRIC_ABSENT = 1 << 13


class Expression(IntFlag):
    SPECIFIED = 1 << 0
    NEUTRAL = 1 << 1
    SMILE = 1 << 2
    RAISED_EYEBROWS = 1 << 3
    LOOKING_AWAY = 1 << 4
    SQUINTING = 1 << 5
    FROWNING = 1 << 6
    JAW_OPEN = 1 << 7


class Processing(IntFlag):
    ROTATED = 1 << 0
    CROPPED = 1 << 1
    DOWNSAMPLED = 1 << 2
    WHITE_BALANCED = 1 << 3
    MULTIPLY_COMPRESSED = 1 << 4
    INTERPOLATED = 1 << 5
    CONTRAST_STRETCHED = 1 << 6
    POSE_CORRECTED = 1 << 7
    MULTI_VIEW = 1 << 8
    AGED = 1 << 9
    SUPER_RESOLUTION = 1 << 10
    NORMALISED = 1 << 11


class Eye(Code):
    UNKNOWN = 0
    RIGHT = 1
    LEFT = 2


class IrisImageType(Code):
    UNCROPPED = 1
    VGA = 2
    CROPPED = 3
    CROPPED_AND_MASKED = 7


class IrisTechnology(Code):
    UNKNOWN = 0
    CMOS_OR_CCD = 1


class Orientation(Code):
    UNDEFINED = 0
    NORMAL = 1
    FLIPPED = 2


class ScanType(Code):
    UNDEFINED = 0
    PROGRESSIVE = 1
    INTERLACED_FRAME = 2
    INTERLACED_FIELD = 3
    CORRECTED = 4


class EarlierCompression(Code):
    UNDEFINED = 0
    NONE_OR_LOSSLESS = 1
    LOSSY = 2


NO_PROPERTIES = FaceProperty(0)
NO_EXPRESSION = Expression(0)
NO_PROCESSING = Processing(0)
