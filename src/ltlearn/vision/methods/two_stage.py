"""What OLTR and FTL share: ordinary training first, then a stage built on the classes' mean features."""

from collections.abc import Callable, Iterator

from torch import Tensor, nn

from ltlearn.errors import UserError, check_number
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.recipe import Recipe, epoch_at
from ltlearn.vision.scoring import inference


class TwoStageMethod(ImageMethod):
    """The first stage takes the share `first_stage` of the epochs, and runs the recipe's whole schedule in them."""

    def __init__(self, network: nn.Module, recipe: Recipe | None, first_stage: float) -> None:
        super().__init__(network, recipe)
        self.first_stage = check_number("first_stage, a fraction of the run,", first_stage, 0, 1)

    @property
    def first_epochs(self) -> int:
        # However short the run, its last epoch belongs to the second stage.
        return min(epoch_at(self.first_stage, self.epochs), self.epochs - 1)

    def setup(self, stage: str) -> None:
        if stage == "fit" and not isinstance(self.trainer.datamodule, LongTailedDataModule):  # type: ignore[attr-defined]
            raise UserError(f"{type(self).__name__} reads the whole training set, so it needs an ltlearn DataModule.")

    def training_features(self, encode: Callable[[Tensor], Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        """Float64 features, on the CPU, and labels of the unaugmented training images, a batch at a time."""
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        for images, labels in data.in_order(data.train_split):
            with inference(self.network) as device:
                features = encode(images.to(device))
            yield features.cpu().double(), labels.cpu()
