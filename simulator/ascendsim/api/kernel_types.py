"""The kinds of kernel, and the cores that run one block of each."""

from enum import Enum

from ascendsim.core.grid import Mix


class KernelType(Enum):
    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


MIXES = {
    KernelType.AIV_ONLY: Mix(0, 1, scheduler=False),
    KernelType.MIX_AIV_HARD_SYNC: Mix(0, 1),
    KernelType.MIX_AIV_1_0: Mix(0, 1),
    KernelType.AIC_ONLY: Mix(1, 0, scheduler=False),
    KernelType.MIX_AIC_HARD_SYNC: Mix(1, 0),
    KernelType.MIX_AIC_1_0: Mix(1, 0),
    KernelType.MIX_AIC_1_1: Mix(1, 1),
    KernelType.MIX_AIC_1_2: Mix(1, 2),
}
