"""The quickest arithmetic that this processor does well. Templates made with any of them are comparable."""

from enum import StrEnum

from llvmlite import binding


class Precision(StrEnum):
    F32 = "f32"
    BF16 = "bf16"
    INT8 = "int8"


def best_precision() -> Precision:
    features = binding.get_host_cpu_features()
    # Eight-bit integers are quicker still, but add five times the rounding noise.
    if features.get("avx512bf16"):
        return Precision.BF16
    # Without VNNI, sums of eight-bit products can overflow.
    if features.get("avx512vnni") or features.get("avxvnni"):
        return Precision.INT8
    return Precision.F32
