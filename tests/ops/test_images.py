"""Reading pictures from files, and changing their colours."""

import colorsys

import numpy as np
import pytest
from PIL import Image

import flowlab.v1 as tf

PIXELS = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8)


def test_a_pipeline_of_file_names_gives_their_pixels(tmp_path):
    paths = [str(tmp_path / name) for name in ("첫 그림.png", "second.bmp")]
    for path in paths:
        Image.fromarray(PIXELS).save(path)
    pictures = tf.data.Dataset.from_tensor_slices(paths).map(
        lambda path: tf.image.decode_image(tf.read_file(path))
    )
    batch = tf.Session().run(pictures.batch(2).make_one_shot_iterator().get_next())
    np.testing.assert_array_equal(batch, [PIXELS, PIXELS])


def test_encoding_and_decoding_again():
    grey = np.full((8, 8, 1), 100, np.uint8)
    colour = tf.image.decode_jpeg(tf.image.encode_jpeg(grey), channels=3)
    assert colour.shape.as_list() == [None, None, 3]
    exact, coloured = tf.Session().run([tf.image.decode_png(tf.image.encode_png(PIXELS)), colour])
    np.testing.assert_array_equal(exact, PIXELS)
    np.testing.assert_array_equal(coloured, grey.repeat(3, -1))


def test_a_missing_file_and_a_file_that_is_no_picture(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match=r"cat\.jpg"):
        tf.Session().run(tf.read_file(str(tmp_path / "cat.jpg")))
    with pytest.raises(tf.errors.InvalidArgumentError, match="not the file's name"):
        tf.Session().run(tf.image.decode_jpeg("cat.jpg"))


def test_hue_and_saturation_agree_with_colorsys():
    rgb = np.vstack([PIXELS.reshape(-1, 3) / 255, [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0]]])
    hsv = [colorsys.rgb_to_hsv(*pixel) for pixel in rgb]
    changed = tf.image.adjust_saturation(tf.image.adjust_hue(rgb, -0.25), 1.5)
    expected = [colorsys.hsv_to_rgb((h - 0.25) % 1, min(1, s * 1.5), v) for h, s, v in hsv]
    np.testing.assert_allclose(
        tf.Session().run([tf.image.rgb_to_hsv(rgb), changed]), [hsv, expected], atol=1e-6
    )


def test_two_ways_to_line_up_pixels_cannot_be_asked_for_together():
    with pytest.raises(ValueError, match="only one of them"):
        tf.image.resize_bilinear(PIXELS[None], [2, 2], align_corners=True, half_pixel_centers=True)
