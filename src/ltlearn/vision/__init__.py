"""Long-tailed image classification. Every part also works in your own Lightning or PyTorch code."""

from ltlearn.vision.data.augment import CropFlip
from ltlearn.vision.data.autoaugment import AutoAugment
from ltlearn.vision.data.batches import Batch, View
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.datasets import CIFAR10LT, CIFAR100LT, SVHNLT, DigitsLT, FashionMNISTLT
from ltlearn.vision.data.resized_crop import ResizedCrop
from ltlearn.vision.data.samplers import (
    ClassAwareSampler,
    ClassBalancedSampler,
    EpochSampler,
    ReversedSampler,
    ShuffleSampler,
)
from ltlearn.vision.losses.base import PerSampleLoss
from ltlearn.vision.losses.class_weights import effective_number_weights, inverse_frequency_weights
from ltlearn.vision.losses.focal import FocalLoss, SigmoidFocalLoss
from ltlearn.vision.losses.softmax import BalancedSoftmaxLoss, CrossEntropyLoss, LDAMLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.methods.bbn import BBNModule
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.mixing import Mixup
from ltlearn.vision.networks.classifier import BilateralClassifier, Classifier
from ltlearn.vision.networks.heads import CosineHead, LinearHead
from ltlearn.vision.networks.resnet import CifarResNet
from ltlearn.vision.recipe import Recipe

__all__ = [
    "CIFAR10LT",
    "CIFAR100LT",
    "SVHNLT",
    "AutoAugment",
    "BBNModule",
    "BalancedSoftmaxLoss",
    "Batch",
    "BilateralClassifier",
    "CifarResNet",
    "ClassAwareSampler",
    "ClassBalancedSampler",
    "Classifier",
    "CosineHead",
    "CropFlip",
    "CrossEntropyLoss",
    "DigitsLT",
    "EpochSampler",
    "FashionMNISTLT",
    "FocalLoss",
    "ImageMethod",
    "LDAMLoss",
    "LinearHead",
    "LongTailedDataModule",
    "LossReweightModule",
    "Mixup",
    "PerSampleLoss",
    "Recipe",
    "ResizedCrop",
    "ReversedSampler",
    "ShuffleSampler",
    "SigmoidFocalLoss",
    "View",
    "effective_number_weights",
    "inverse_frequency_weights",
]
