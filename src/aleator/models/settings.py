"""Each model's settings and their defaults.

They live apart from the models' code so that planning needs no torch. Their values enter a
cell's key and this file does not, so it must hold no logic. A setting that is added after a release
is annotated with `Added`, for the sake of saved models and stored cells that lack it.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from aleator.core.schema import Added, Record, one_of
from aleator.models.auto.parts import CHOICES, DEFAULT

# Beyond these, a setting is a slip that would take all memory.
Count = Annotated[int, Field(gt=0, le=10_000)]
Several = Annotated[int, Field(ge=2, le=10_000)]
Many = Annotated[int, Field(gt=0, le=100_000)]
Widths = Annotated[tuple[Count, ...], Field(min_length=1, max_length=200)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Activation = Literal["elu", "relu", "silu", "tanh"]
Link = Annotated[Literal["infer", "none", "log", "logit"], Added(before="none")]
Bounds = Annotated[Literal["infer"] | tuple[float | None, float | None] | None, Added(before=None)]
TargetSteps = Annotated[Literal["infer", "none"], Added(before="none")]
HasErrorModel = Annotated[bool, Added(before=False)]
Part = Annotated[str, one_of(CHOICES)]
# What `auto` does with the target, for any other model.
INFERRED_SCALE = {"target_link": "infer", "target_bounds": "infer", "target_steps": "infer"}


class Settings(Record):
    """What any model may be told of its target and errors. A bound of None leaves a side open."""

    target_link: Link = "none"
    target_bounds: Bounds = None
    target_steps: TargetSteps = "none"
    error_model: HasErrorModel = False
    wild_values: Annotated[Literal["real", "mistakes"], Added(before="real")] = "real"


class ExternalSettings(Settings):
    """Those of a user's own model, whose others are passed on unchecked."""

    model_config = ConfigDict(extra="allow")


class NetworkSettings(Settings):
    """The layers, the schedule and the weight prior of any network."""

    hidden: Widths = (48, 48)
    activation: Activation = "silu"
    epochs: PositiveInt = 300
    max_steps: PositiveInt | None = 4000
    batch_size: PositiveInt | None = 512
    learning_rate: PositiveFloat = 0.02
    weight_precision: NonNegativeFloat = 10.0
    input_precision: NonNegativeFloat = 1.0
    patience: PositiveInt | None = None
    validation_fraction: Fraction = 0.2


class FeatureSettings(NetworkSettings):
    """A network whose last layer is Bayesian, on so many learned features."""

    features: Count = 24
    max_linear_inputs: NonNegativeInt = 64
    last_layer_variance: PositiveFloat = 0.3


class LastLayerSettings(FeatureSettings):
    """A variational last layer, with the prior of its noise."""

    noise_prior: PositiveFloat | None = None
    noise_prior_rows: NonNegativeFloat = 160.0


class VbllSettings(LastLayerSettings):
    """The same for `vbll`, whose noise is constant."""


class HvbllSettings(LastLayerSettings):
    """For `hvbll`. With "choose", its noise prior's weight is chosen on held-out training rows."""

    noise_prior_rows: NonNegativeFloat | Literal["choose"] = "choose"  # type: ignore[assignment]
    noise_hidden: Widths = (16, 16)
    noise_link: Literal["softplus", "exp"] = "softplus"
    noise_precision: NonNegativeFloat = 0.6


class EnsembleSettings(HvbllSettings):
    """HVBLLs on the folds of the training rows."""

    noise_prior_rows: NonNegativeFloat = 160.0
    hidden: Widths = (64, 64)
    activation: Activation = "relu"
    batch_size: PositiveInt | None = 384
    max_steps: PositiveInt | None = 5000
    learning_rate: PositiveFloat = 0.01
    weight_precision: NonNegativeFloat = 3.0
    input_precision: NonNegativeFloat = 0.5
    patience: PositiveInt | None = 40
    folds: Several = 5
    warp: bool = True
    calibrate: bool = True


class RobustSettings(EnsembleSettings):
    error_model: HasErrorModel = True


class AutoSettings(EnsembleSettings):
    """Which parts `auto` tries and how it blends them. The rest is for its networks."""

    parts: Annotated[tuple[Part, ...], Field(min_length=1)] = DEFAULT
    weights: Literal["fitted", "equal"] = "fitted"
    screen: bool = True
    gp_rows: PositiveInt = 2500
    gp_max_rows: PositiveInt = 20_000
    target_link: Link = "infer"
    target_bounds: Bounds = "infer"
    target_steps: TargetSteps = "infer"
    error_model: HasErrorModel = True
    effort: Annotated[Literal["quick", "normal", "best"], Added(before="normal")] = "normal"
    blend: Annotated[Literal["sharp", "mixture"], Added(before="mixture")] = "sharp"
    skip_parts: Annotated[bool, Added(before=False)] = True
    retouch: Annotated[bool, Added(before=False)] = True


class LdbllSettings(FeatureSettings):
    """For `ldbll`, with the index points and the weight of its loss on derivatives."""

    derivative_weight: NonNegativeFloat = 0.003
    index_points: Count = 32
    index_noise: NonNegativeFloat = 0.1


class McDropoutSettings(NetworkSettings):
    """For `mc_dropout`: the rate, and the passes that make a prediction."""

    dropout: Fraction = 0.02
    draws: Count = 32


class PnnSettings(NetworkSettings):
    """For `pnn`, whose `beta` weights each row's NLL by a power of its variance."""

    input_precision: NonNegativeFloat = 3.0
    beta: Annotated[float, Field(ge=0, le=1)] = 0.5


class SwagSettings(NetworkSettings):
    """For `swag`: the SGD that follows training, and the Gaussian fitted to its iterates."""

    sgd_learning_rate: PositiveFloat = 0.01
    sgd_batch_size: PositiveInt = 32
    iterates: Several = 25
    rank: Several = 20
    draws: Count = 30


class DviSettings(NetworkSettings):
    """For `dvi`: its prior and the weight of the KL term. Its moments are derived for ReLU only."""

    activation: Literal["relu"] = "relu"
    prior: Literal["empirical", "fixed"] = "fixed"
    kl_weight: PositiveFloat = 0.5


class MdnSettings(NetworkSettings):
    """For `mdn`: the components of its mixture, and its loss."""

    patience: PositiveInt | None = 30
    components: Count = 3
    loss: Literal[
        "nll", "mse", "log_cosh", "nll_log_cosh", "heteroscedastic", "nll_kl", "median_ae"
    ] = "nll"


class DeepEnsembleSettings(NetworkSettings):
    """For `deep_ensemble`, with its number of networks."""

    weight_precision: NonNegativeFloat = 30.0
    members: Count = 5


class VgpSettings(NetworkSettings):
    """For `vgp`: a sparse Gaussian process on so many learned features."""

    latent: Count = 4
    inducing_points: Count = 32


class ConcreteDropoutSettings(NetworkSettings):
    """For `concrete_dropout`, which learns its rates from `start_rate`."""

    start_rate: Fraction = 0.02
    drop_inputs: Annotated[bool, Added(before=False)] = False
    draws: Count = 32


class FlipoutSettings(NetworkSettings):
    """For `flipout`: which layers have random weights, and the weight of their entropy."""

    layers: Literal["all", "early", "middle", "final"] = "all"
    entropy_weight: PositiveFloat = 0.1
    draws: Count = 32


class PlainNetworkSettings(NetworkSettings):
    """For `network`, which predicts only a mean."""

    hidden: Widths = (52, 250, 300, 450, 202, 452, 50, 300, 200, 52, 400, 350, 450, 450)
    activation: Activation = "relu"
    batch_size: PositiveInt | None = 128
    learning_rate: PositiveFloat = 0.001
    weight_precision: NonNegativeFloat = 0.1
    input_precision: NonNegativeFloat = 0.1
    patience: PositiveInt | None = 30


class GaussianProcessSettings(Settings):
    """The budget for a Gaussian process's hyperparameters, and its most rows."""

    hyperparameter_rows: PositiveInt = 1000
    iterations: Many = 60
    max_rows: PositiveInt = 25_000


class ExactGpSettings(GaussianProcessSettings):
    """For `exact_gp`, with the most inputs that get a lengthscale each."""

    max_lengthscales: PositiveInt = 20


class MultiscaleGpSettings(GaussianProcessSettings):
    """The multiscale Gaussian process, which takes more iterations on fewer rows."""

    hyperparameter_rows: PositiveInt = 600
    iterations: Many = 100
    kernels: Annotated[int, Field(ge=2, le=10), Added(before=3)] = 3


class RandomForestSettings(Settings):
    """The size of `random_forest`."""

    trees: Many = 100
    max_depth: PositiveInt = 100


class SvrSettings(Settings):
    """The kernel and penalties of `svr`, and its most rows."""

    kernel: Literal["rbf", "polynomial"] = "rbf"
    c: PositiveFloat = 10.0
    epsilon: NonNegativeFloat = 0.1
    degree: Count = 8
    max_rows: PositiveInt = 50_000


class ExtraTreesSettings(Settings):
    """The size of `extra_trees`."""

    trees: Many = 200
    min_leaf_rows: PositiveInt = 1


class HelpedSettings(Settings):
    """Which rival of `auto` is given its help."""

    rival: Literal["gp_matern", "extra_trees", "dvi"] = "gp_matern"
