"""Resource-rational submodels (Icard & Goodman 2015): which part of a network is worth thinking about."""

from .hmm import frame_hmm
from .network_ranking import frame
from .ranking import Ranking
from .reproduction import Reproduction, frame_paper

__all__ = ["Ranking", "Reproduction", "frame", "frame_hmm", "frame_paper"]
