"""The list of shift tests. A test is a function of the same name in a file of the same name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    title: str
    short_title: str
    summary: str
    resolution: int | None = None
    """For a test that trains a network on half of the patients: the paper's image size."""
    needs_outputs: bool = False
    uses_outputs: bool = False
    """Where both sets have them."""
    needs_faults: bool = False
    """Whether the reference must come with `Sample.faults`."""

    @property
    def trains(self) -> bool:
        return self.resolution is not None


METHODS = {
    "auto": Method(
        "Automatic",
        "Automatic",
        "The images are compared in several ways at once: their overall appearance (kernel MMD on a "
        "pretrained network's features), the reference's attributes as far as images reveal them, usual "
        "faults of acquisition, plain image properties, and the model's outputs and the "
        "recorded attributes where both sets have them. "
        "One p-value covers all.",
        uses_outputs=True,
        needs_faults=True,
    ),
    "c2st": Method(
        "Classifier test (C2ST)",
        "C2ST",
        "A classifier learns to tell the sets apart on half of the patients, and is tested on the other half "
        "(Koch et al., npj Digital Medicine 2024).",
        resolution=512,
    ),
    "mmdd": Method(
        "Deep kernel test (MMDD)",
        "MMDD",
        "A measure of similarity is learned on half of the patients, and the other half are compared with "
        "it (Koch et al., npj Digital Medicine 2024).",
        resolution=96,
    ),
    "muks": Method(
        "Test of the model's outputs (MUKS)",
        "MUKS",
        "The model's outputs for each class are compared by a Kolmogorov-Smirnov test, with Bonferroni's "
        "correction for the number of classes (Koch et al., npj Digital Medicine 2024).",
        needs_outputs=True,
    ),
}

EFFORTS = {
    "quick": "One small network looks at the images.",
    "thorough": "A second, larger network also looks at the images. It finds a change in the mix of patients with "
    "fewer of them, and takes several times as long for each new image.",
}
