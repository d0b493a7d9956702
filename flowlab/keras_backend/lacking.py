"""The functions of Keras's interface that this backend refuses, by family."""

from collections.abc import Callable
from typing import Any, NoReturn

from flowlab.messages import fail

LACKING = {
    "core": "associative_scan",
    "numpy": """
        bartlett column_stack cross heaviside i0 isin isneginf isposinf isreal kaiser kron lcm ldexp
        logaddexp2 logspace median nextafter percentile ptp quantile rot90 select signbit sinc slogdet
        trapezoid unique unravel_index vander vectorize view
    """,
    "nn": "ctc_decode ctc_loss depth_to_space fold psnr space_to_depth sparsemax unfold",
    "math": "cdist extract_sequences fft fft2 gammainc ifft2 irfft istft logdet rfft stft",
    "linalg": "cholesky_inverse jvp lstsq lu_factor matrix_power matrix_rank pinv",
    "image": """
        elastic_transform gaussian_blur map_coordinates perspective_transform scale_and_translate sobel_edges
    """,
    "random": "beta binomial gamma",
}


def refusing(name: str, key: str = "keras.lacking") -> Callable[..., NoReturn]:
    """What stands in the place of the function of this name, and says the sentence `key`."""

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise fail(NotImplementedError, key, name=name)

    return refuse
