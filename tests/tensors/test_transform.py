"""`gblur.torch.GaussianBlur`."""

import pickle

import gblur
import numpy as np
import pytest
from PIL import Image
from reference.blur import by_scipy
from reference.images import noise, photograph, point

torch = pytest.importorskip("torch")
v2 = pytest.importorskip("torchvision.transforms.v2")
from gblur.torch import GaussianBlur  # noqa: E402
from torchvision import tv_tensors  # noqa: E402


def impulses(*leading):
    return torch.tensor(point((41, 41))).expand(*leading, 41, 41).clone()


def sigmas_of(blurred):
    return (blurred.sum(-2) * torch.arange(-20, 21) ** 2).sum(-1).sqrt()


@pytest.mark.parametrize("shape", [(30, 40), (3, 30, 40), (2, 6, 30, 4)], ids=str)
def test_one_sigma_is_torchvisions(shape):
    image = torch.rand(shape)
    result = GaussianBlur(0.75)(image)
    expected = v2.GaussianBlur(7, 0.75)(image.reshape(-1, *shape[-2:])).reshape(shape)
    torch.testing.assert_close(result, expected)


def test_each_sample_draws_its_own_through_torchs_generator():
    transform = pickle.loads(pickle.dumps(GaussianBlur((1, 3))))
    torch.manual_seed(0)
    first, second = (sigmas_of(transform(impulses(50, 3))) for _ in range(2))
    torch.manual_seed(0)
    drawn = torch.empty(50).uniform_(1, 3)
    torch.testing.assert_close(first, drawn[:, None].expand(50, 3), rtol=2e-3, atol=0)
    assert not first.allclose(second, rtol=0.1)


def test_frames_and_pairs_share_a_sigma_and_labels_pass():
    video = tv_tensors.Video(impulses(2, 4, 3))
    mask = tv_tensors.Mask(impulses(2))
    sample = {"video": video, "image": tv_tensors.Image(impulses(2, 3)), "mask": mask, "label": 7}
    result = v2.Compose([GaussianBlur((1, 3))])(sample)
    assert [type(each) for each in result.values()] == [type(each) for each in sample.values()]
    assert result["mask"] is mask
    of_images = sigmas_of(result["image"])
    torch.testing.assert_close(sigmas_of(result["video"]), of_images[:, None].expand(2, 4, 3))
    assert of_images[0, 0] != of_images[1, 0]


def test_later_transforms_still_apply():
    photo = photograph("coffee")
    pipeline = v2.Compose([v2.ToImage(), GaussianBlur(2), v2.RandomHorizontalFlip(1)])
    result = pipeline(photo.copy()).permute(1, 2, 0).flip(1)
    by_scipy(photo, 2, mode="mirror").check(result.numpy())


def test_pillow():
    photo = photograph("coffee")
    torch.manual_seed(0)
    result = GaussianBlur((1, 3))(Image.fromarray(photo))
    torch.manual_seed(0)
    by_scipy(photo, float(torch.empty(()).uniform_(1, 3)), mode="mirror").check(np.asarray(result))


@pytest.mark.parametrize("sigma", [-1, (2, 1), (1, 2, 3), (), "1"], ids=str)
def test_a_bad_sigma(sigma):
    with pytest.raises((TypeError, ValueError), match="sigma must be"):
        GaussianBlur(sigma)


class Blurred:
    def __len__(self):
        return 4

    def __getitem__(self, seed):
        return GaussianBlur(3)(torch.tensor(noise((3, 300, 400), seed=seed)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_after_the_parent_has_blurred(place):
    if "fork" not in torch.multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    place.blur(place.tensor(noise((3, 300, 400))), 3)
    loader = torch.utils.data.DataLoader(
        Blurred(), 2, num_workers=2, multiprocessing_context="fork", timeout=60
    )
    for seed, result in enumerate(torch.cat(list(loader))):
        by_scipy(noise((3, 300, 400), seed=seed), 3, mode="mirror").check(result.numpy())
    assert gblur.blur(place.tensor(np.ones(5, "f4")), device=place.device).sum() == 5
