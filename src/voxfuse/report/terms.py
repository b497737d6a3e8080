"""The meaning of each term that a report uses."""

from voxfuse.report.wording import percent
from voxfuse.scores.bootstrap import REPLICATES
from voxfuse.scores.metrics import Costs


def terms(costs: Costs) -> dict[str, str]:
    return {
        "Trial": "One comparison of a model with a test recording, which gets a score. A model is made from the "
        "enrolment recordings of one person.",
        "Target, non-target": "In a target trial the same person speaks on both sides. In a non-target trial, the test "
        "is by someone else: an impostor.",
        "Miss, false alarm": "A trial is accepted if its score is at or above a threshold. A miss is a rejected target "
        "trial, and a false alarm is an accepted non-target trial. A higher threshold trades false alarms for misses.",
        "EER": "Equal error rate: the rate of misses and of false alarms where the two are equal, taken on the convex "
        "hull of the error curve. 0% is perfect, and guessing gives 50%.",
        "minDCF, actDCF": f"Detection cost: the mean cost of a decision if {percent(costs.p_target)} of all trials "
        f"are targets (P_target), a miss costs {costs.c_miss:g} (C_miss) and a false alarm {costs.c_fa:g} (C_fa). "
        "minDCF is at the best threshold in hindsight, and actDCF at the one that likelihood ratios call for. "
        "Normalised (norm.), 1 is the cost of deciding without listening.",
        "Likelihood ratio": "How many times more probable the evidence is if the speakers are the same than if they "
        "differ. It is not the probability that they are the same. As a natural log, 0 favours neither, and 4.6 is "
        "100 to 1.",
        "Calibration, fusion": "Calibration turns scores into log likelihood ratios; it holds only for recordings like "
        "those that it was trained on. Fusion combines the scores of several systems.",
        "Cllr, min Cllr": "The cost of the likelihood ratios, in bits, which is high for confident mistakes. 0 is "
        "perfect, and always answering 1 to 1 costs 1. min Cllr is what the best calibration in hindsight would give.",
        "Development, evaluation": "Development trials are for training the fusion and calibration, and for choosing "
        "thresholds. Evaluation trials are for measuring the finished system.",
        "95% interval, p": f"The people were drawn anew {REPLICATES:,} times, with replacement (a bootstrap), and "
        "95% of the results lie in the interval. It allows for the choice of people, not for other conditions. A p "
        "below 0.05 means that a difference is unlikely to come from that choice alone.",
    }
