"""Witnesses of the fixes for torchvision and torchaudio. The rules make those, and not a recipe."""

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.7")
def images_go_through_removed_names():
    from torchvision import transforms, utils
    from torchvision.models.mobilenet import _make_divisible
    from torchvision.ops.misc import Conv2d
    from torchvision.transforms import functional
    from torchvision.transforms import functional_tensor as tensors
    from torchvision.transforms.functional_tensor import (
        adjust_brightness,
        adjust_contrast,
        adjust_gamma,
        adjust_hue,
        adjust_saturation,
        crop,
        hflip,
        rgb_to_grayscale,
        vflip,
    )

    image = torch.arange(48.0).view(3, 4, 4).sin().abs()
    picture = functional.to_pil_image(image)
    adjustments = (adjust_brightness, adjust_contrast, adjust_gamma, adjust_hue, adjust_saturation)
    turn = transforms.RandomAffine((30, 30), resample=2, fillcolor=(9, 9, 9))
    pictures = [
        transforms.Scale(2)(picture),
        functional.scale(picture, 3),
        transforms.RandomSizedCrop(2, scale=(1.0, 1.0), ratio=(1.0, 1.0))(picture),
        turn(picture),
        functional.rotate(picture, 30, resample=2),
    ]
    return (
        [adjust(image, 0.25) for adjust in adjustments],
        [crop(image, 1, 0, 2, 3), hflip(image), vflip(image), rgb_to_grayscale(image)],
        [functional.to_tensor(result) for result in pictures],
        tensors._blend(image, image * image, 0.25),
        [functional._get_image_size(image[:, 1:]), functional._get_image_num_channels(image)],
        utils.make_grid(image, normalize=True, range=(0, 4)),
        [_make_divisible(37, 8), Conv2d(3, 2, 3)(image[None]).shape],
    )


@witness("1.7")
def a_resized_tensor_was_not_smoothed():
    from torchvision import transforms

    image = torch.arange(192.0).view(3, 8, 8).sin()
    return transforms.functional.resize(image, [3, 3])


@witness("1.13")
def pretrained_asks_for_the_same_file():
    import torchaudio
    from torchvision import models
    from torchvision.models.resnet import model_urls

    def refuse(url, *arguments, **options):
        raise LookupError(url)

    torchaudio.set_audio_backend("sox_io")
    torch.hub.set_dir(".")
    torch.hub.download_url_to_file = refuse
    wanted = True
    builders = [
        lambda: models.resnet50(pretrained=True),
        lambda: models.mobilenet_v2(True),
        lambda: models.video.r3d_18(pretrained=wanted),
        lambda: models.segmentation.lraspp_mobilenet_v3_large(pretrained_backbone=True),
    ]
    addresses = [model_urls["resnet50"]]
    for build in builders:
        try:
            build()
        except LookupError as refused:
            addresses.append(str(refused))
    return addresses
