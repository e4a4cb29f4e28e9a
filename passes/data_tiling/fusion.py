"""`--data-tiling-fusion`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.cse import CSE
from pyopt.passes.data_tiling.combine_layout_ops import CombineLayoutOps
from pyopt.passes.data_tiling.form_dispatches import FormDispatches
from pyopt.passes.data_tiling.hoist_encodings import STRATEGY_HELP, HoistEncodings, Strategy
from pyopt.passes.data_tiling.materialize_encodings import MaterializeEncodings, TargetOptions
from pyopt.passes.data_tiling.propagate_data_layout import PropagateDataLayout
from pyopt.passes.data_tiling.propagate_encodings import PropagateEncodings
from pyopt.passes.data_tiling.set_encoding import SetEncoding
from pyopt.pipeline import Pass, PassGroup, option


class DataTilingFusion(TargetOptions, PassGroup, name="data-tiling-fusion"):
    """Tile the data of matrix products, and fuse their consumers in the tiled layout."""

    strategy: Strategy = option(default="auto", help=STRATEGY_HELP)

    def passes(self) -> Sequence[Pass]:
        return [
            FormDispatches(),
            SetEncoding(),
            *([] if self.strategy == "gather" else [PropagateEncodings()]),
            HoistEncodings(strategy=self.strategy),
            MaterializeEncodings(**{name: getattr(self, name) for name in TargetOptions.options()}),
            # A reshape of the tiles would stand between the mma and its consumer, and cost a `map_load`.
            PropagateDataLayout(through_reshapes=False),
            HoistEncodings(strategy=self.strategy),
            CombineLayoutOps(dispatches_only=True),
            CSE(),
        ]
