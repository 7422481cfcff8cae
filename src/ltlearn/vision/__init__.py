"""Long-tailed image classification. Every part also works in your own Lightning or PyTorch code."""

from ltlearn.vision.averaging import WeightAverage
from ltlearn.vision.data.augment import CropFlip
from ltlearn.vision.data.autoaugment import AutoAugment
from ltlearn.vision.data.batches import Batch, View
from ltlearn.vision.data.datamodule import LongTailedDataModule
from ltlearn.vision.data.datasets import CIFAR10LT, CIFAR100LT, SVHNLT, DigitsLT, FashionMNISTLT
from ltlearn.vision.data.large_datasets import ImageNetLT, INaturalist2018, PlacesLT
from ltlearn.vision.data.own_images import OwnImages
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
from ltlearn.vision.losses.contrastive import BalancedContrastiveLoss, SupConLoss
from ltlearn.vision.losses.focal import FocalLoss, SigmoidFocalLoss
from ltlearn.vision.losses.range import RangeLoss
from ltlearn.vision.losses.smoothed import SmoothedBalancedSoftmaxLoss
from ltlearn.vision.losses.softmax import BalancedSoftmaxLoss, CrossEntropyLoss, LDAMLoss
from ltlearn.vision.methods.base import ImageMethod
from ltlearn.vision.methods.bbn import BBNModule
from ltlearn.vision.methods.bcl import BCLModule
from ltlearn.vision.methods.frozen import FrozenBackboneModule
from ltlearn.vision.methods.ftl import FTLModule
from ltlearn.vision.methods.loss_reweight import LossReweightModule
from ltlearn.vision.methods.meta_weight_net import MetaSetSampler, MetaWeightNetModule
from ltlearn.vision.methods.moco import MoCoModule
from ltlearn.vision.methods.oltr import OLTRModule
from ltlearn.vision.methods.range_loss import GroupedSampler, RangeLossModule
from ltlearn.vision.methods.rotation import SSPRotationModule
from ltlearn.vision.methods.semisup import SemiSupModule
from ltlearn.vision.methods.supcon import SupConModule
from ltlearn.vision.methods.turns import TurnsModule
from ltlearn.vision.mixing import Mixup
from ltlearn.vision.muon import MuonRecipe
from ltlearn.vision.networks.classifier import BilateralClassifier, Classifier
from ltlearn.vision.networks.ftl import FilteredClassifier
from ltlearn.vision.networks.heads import CosineHead, FoldedHead, LinearHead
from ltlearn.vision.networks.mirrored import MirroredClassifier
from ltlearn.vision.networks.oltr import MemoryClassifier, SquashedCosineHead
from ltlearn.vision.networks.resnet import CifarResNet
from ltlearn.vision.networks.shallow import ShallowNet
from ltlearn.vision.networks.timm_backbone import TimmBackbone
from ltlearn.vision.networks.turned import TurnedClassifier
from ltlearn.vision.networks.whitened import WhitenedClassifier
from ltlearn.vision.open_set import open_set_metrics, predict_or_reject
from ltlearn.vision.pseudo_labels import pseudo_label
from ltlearn.vision.recipe import Recipe

__all__ = [
    "CIFAR10LT",
    "CIFAR100LT",
    "SVHNLT",
    "AutoAugment",
    "BBNModule",
    "BCLModule",
    "BalancedContrastiveLoss",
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
    "FTLModule",
    "FashionMNISTLT",
    "FilteredClassifier",
    "FocalLoss",
    "FoldedHead",
    "FrozenBackboneModule",
    "GroupedSampler",
    "INaturalist2018",
    "ImageMethod",
    "ImageNetLT",
    "LDAMLoss",
    "LinearHead",
    "LongTailedDataModule",
    "LossReweightModule",
    "MemoryClassifier",
    "MetaSetSampler",
    "MetaWeightNetModule",
    "MirroredClassifier",
    "Mixup",
    "MoCoModule",
    "MuonRecipe",
    "OLTRModule",
    "OwnImages",
    "PerSampleLoss",
    "PlacesLT",
    "RangeLoss",
    "RangeLossModule",
    "Recipe",
    "ResizedCrop",
    "ReversedSampler",
    "SSPRotationModule",
    "SemiSupModule",
    "ShallowNet",
    "ShuffleSampler",
    "SigmoidFocalLoss",
    "SmoothedBalancedSoftmaxLoss",
    "SquashedCosineHead",
    "SupConLoss",
    "SupConModule",
    "TimmBackbone",
    "TurnedClassifier",
    "TurnsModule",
    "View",
    "WeightAverage",
    "WhitenedClassifier",
    "effective_number_weights",
    "inverse_frequency_weights",
    "open_set_metrics",
    "predict_or_reject",
    "pseudo_label",
]
