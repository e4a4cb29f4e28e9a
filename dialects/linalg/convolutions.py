"""Named ops that slide a window over their first input. `maps_from` explains the notation."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Property, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.linalg.named import FixedRankOp, maps_from
from pyopt.index.affine import AffineMap
from pyopt.ir import DenseElementsAttr


class WindowOp(FixedRankOp):
    """The window moves by `strides` and its elements are `dilations` apart; both are 1 by default."""

    strides: Property[DenseElementsAttr | None] = field(default=None)
    dilations: Property[DenseElementsAttr | None] = field(default=None)

    @property
    def window_rank(self) -> int:
        return sum(map(str.isupper, self.indexing))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return maps_from(self.indexing, _integers(self.strides), _integers(self.dilations))

    def verify_signature(self) -> None:
        for name in ("strides", "dilations"):
            steps, shape = self.properties.get(name), (self.window_rank,)
            fits = isinstance(steps, DenseElementsAttr) and (steps.type.shape, steps.type.element) == (shape, ir.i64)
            if steps is not None and not fits:
                raise Invalid(f"expected '{name}' to be {self.window_rank} dense elements of i64, but found {steps}")
            if isinstance(steps, DenseElementsAttr) and 0 in _integers(steps):
                raise Invalid(f"expected '{name}' other than 0, but found {steps}")
        super().verify_signature()


def _integers(steps: DenseElementsAttr | None) -> tuple[int, ...]:
    return () if steps is None else tuple(int(steps.value_at(at).value) for at in range(steps.type.static_shape[0]))


class Conv1DOp(FixedRankOp, name="linalg.conv_1d"):
    """A 1-D convolution with no batch or channels."""

    indexing = "wj: W j w"


class Conv2DOp(FixedRankOp, name="linalg.conv_2d"):
    """A 2-D convolution with no batch or channels."""

    indexing = "hwij: HW ij hw"


class Conv3DOp(FixedRankOp, name="linalg.conv_3d"):
    """A 3-D convolution with no batch or channels."""

    indexing = "dhwkij: DHW kij dhw"


class Conv1DNwcWcfOp(WindowOp, name="linalg.conv_1d_nwc_wcf"):
    """A 1-D convolution: input NWC, filter WCF."""

    indexing = "nwfjc: nWc jcf nwf"


class Conv1DNcwFcwOp(WindowOp, name="linalg.conv_1d_ncw_fcw"):
    """A 1-D convolution: input NCW, filter FCW."""

    indexing = "nfwcj: ncW fcj nfw"


class Conv2DNhwcHwcfOp(WindowOp, name="linalg.conv_2d_nhwc_hwcf"):
    """A 2-D convolution: input NHWC, filter HWCF."""

    indexing = "nhwfijc: nHWc ijcf nhwf"


class Conv2DNhwcHwcfQOp(WindowOp, name="linalg.conv_2d_nhwc_hwcf_q"):
    """`linalg.conv_2d_nhwc_hwcf` after subtracting a zero point from each input."""

    indexing = "nhwfijc: nHWc ijcf - - nhwf"
    formula = "quantized_multiply_add"


class Conv2DNhwcFhwcOp(WindowOp, name="linalg.conv_2d_nhwc_fhwc"):
    """A 2-D convolution: input NHWC, filter FHWC."""

    indexing = "nhwfijc: nHWc fijc nhwf"


class Conv2DNhwcFhwcQOp(WindowOp, name="linalg.conv_2d_nhwc_fhwc_q"):
    """`linalg.conv_2d_nhwc_fhwc` after subtracting a zero point from each input."""

    indexing = "nhwfijc: nHWc fijc - - nhwf"
    formula = "quantized_multiply_add"


class Conv2DNchwFchwOp(WindowOp, name="linalg.conv_2d_nchw_fchw"):
    """A 2-D convolution: input NCHW, filter FCHW."""

    indexing = "nfhwcij: ncHW fcij nfhw"


class Conv2DNchwFchwQOp(WindowOp, name="linalg.conv_2d_nchw_fchw_q"):
    """`linalg.conv_2d_nchw_fchw` after subtracting a zero point from each input."""

    indexing = "nfhwcij: ncHW fcij - - nfhw"
    formula = "quantized_multiply_add"


class Conv2DNgchwFgchwOp(WindowOp, name="linalg.conv_2d_ngchw_fgchw"):
    """A 2-D convolution in groups: input NGCHW, filter FGCHW."""

    indexing = "ngfhwcij: ngcHW fgcij ngfhw"


class Conv2DNgchwGfchwOp(WindowOp, name="linalg.conv_2d_ngchw_gfchw"):
    """A 2-D convolution in groups: input NGCHW, filter GFCHW."""

    indexing = "ngfhwcij: ngcHW gfcij ngfhw"


class Conv2DNgchwGfchwQOp(WindowOp, name="linalg.conv_2d_ngchw_gfchw_q"):
    """`linalg.conv_2d_ngchw_gfchw` after subtracting a zero point from each input."""

    indexing = "ngfhwcij: ngcHW gfcij - - ngfhw"
    formula = "quantized_multiply_add"


class Conv2DNhwgcGfhwcOp(WindowOp, name="linalg.conv_2d_nhwgc_gfhwc"):
    """A 2-D convolution in groups: input NHWGC, filter GFHWC."""

    indexing = "nhwgfijc: nHWgc gfijc nhwgf"


class Conv2DNhwgcGfhwcQOp(WindowOp, name="linalg.conv_2d_nhwgc_gfhwc_q"):
    """`linalg.conv_2d_nhwgc_gfhwc` after subtracting a zero point from each input."""

    indexing = "nhwgfijc: nHWgc gfijc - - nhwgf"
    formula = "quantized_multiply_add"


class Conv3DNdhwcDhwcfOp(WindowOp, name="linalg.conv_3d_ndhwc_dhwcf"):
    """A 3-D convolution: input NDHWC, filter DHWCF."""

    indexing = "ndhwfkijc: nDHWc kijcf ndhwf"


class Conv3DNdhwcDhwcfQOp(WindowOp, name="linalg.conv_3d_ndhwc_dhwcf_q"):
    """`linalg.conv_3d_ndhwc_dhwcf` after subtracting a zero point from each input."""

    indexing = "ndhwfkijc: nDHWc kijcf - - ndhwf"
    formula = "quantized_multiply_add"


class Conv3DNcdhwFcdhwOp(WindowOp, name="linalg.conv_3d_ncdhw_fcdhw"):
    """A 3-D convolution: input NCDHW, filter FCDHW."""

    indexing = "nfdhwckij: ncDHW fckij nfdhw"


class DepthwiseConv1DNwcWcOp(WindowOp, name="linalg.depthwise_conv_1d_nwc_wc"):
    """A 1-D convolution of each channel alone: input NWC, filter WC."""

    indexing = "nwcj: nWc jc nwc"


class DepthwiseConv1DNcwCwOp(WindowOp, name="linalg.depthwise_conv_1d_ncw_cw"):
    """A 1-D convolution of each channel alone: input NCW, filter CW."""

    indexing = "nwcj: ncW cj ncw"


class DepthwiseConv1DNwcWcmOp(WindowOp, name="linalg.depthwise_conv_1d_nwc_wcm"):
    """A 1-D convolution of each channel alone: input NWC, filter WCM."""

    indexing = "nwcmj: nWc jcm nwcm"


class DepthwiseConv2DNhwcHwcOp(WindowOp, name="linalg.depthwise_conv_2d_nhwc_hwc"):
    """A 2-D convolution of each channel alone: input NHWC, filter HWC."""

    indexing = "nhwcij: nHWc ijc nhwc"


class DepthwiseConv2DNhwcHwcQOp(WindowOp, name="linalg.depthwise_conv_2d_nhwc_hwc_q"):
    """`linalg.depthwise_conv_2d_nhwc_hwc` after subtracting a zero point from each input."""

    indexing = "nhwcij: nHWc ijc - - nhwc"
    formula = "quantized_multiply_add"


class DepthwiseConv2DNchwChwOp(WindowOp, name="linalg.depthwise_conv_2d_nchw_chw"):
    """A 2-D convolution of each channel alone: input NCHW, filter CHW."""

    indexing = "nhwcij: ncHW cij nchw"


class DepthwiseConv2DNhwcHwcmOp(WindowOp, name="linalg.depthwise_conv_2d_nhwc_hwcm"):
    """A 2-D convolution of each channel alone: input NHWC, filter HWCM."""

    indexing = "nhwcmij: nHWc ijcm nhwcm"


class DepthwiseConv2DNhwcHwcmQOp(WindowOp, name="linalg.depthwise_conv_2d_nhwc_hwcm_q"):
    """`linalg.depthwise_conv_2d_nhwc_hwcm` after subtracting a zero point from each input."""

    indexing = "nhwcmij: nHWc ijcm - - nhwcm"
    formula = "quantized_multiply_add"


class DepthwiseConv3DNdhwcDhwcOp(WindowOp, name="linalg.depthwise_conv_3d_ndhwc_dhwc"):
    """A 3-D convolution of each channel alone: input NDHWC, filter DHWC."""

    indexing = "ndhwkijc: nDHWc kijc ndhwc"


class DepthwiseConv3DNcdhwCdhwOp(WindowOp, name="linalg.depthwise_conv_3d_ncdhw_cdhw"):
    """A 3-D convolution of each channel alone: input NCDHW, filter CDHW."""

    indexing = "ndhwkijc: ncDHW ckij ncdhw"


class DepthwiseConv3DNdhwcDhwcmOp(WindowOp, name="linalg.depthwise_conv_3d_ndhwc_dhwcm"):
    """A 3-D convolution of each channel alone: input NDHWC, filter DHWCM."""

    indexing = "ndhwmkijc: nDHWc kijcm ndhwcm"


class PoolingNwcSumOp(WindowOp, name="linalg.pooling_nwc_sum"):
    """The sum of each window of an NWC input. The second input gives only the window's shape."""

    indexing, formula = "nwcj: nWc j nwc", "pool_add"


class PoolingNwcMaxOp(WindowOp, name="linalg.pooling_nwc_max"):
    """The largest element of each window of an NWC input. The second input gives only the window's shape."""

    indexing, formula = "nwcj: nWc j nwc", "pool_max_signed"


class PoolingNwcMaxUnsignedOp(WindowOp, name="linalg.pooling_nwc_max_unsigned"):
    """The largest unsigned integer of each window of an NWC input. The second input gives only the window's shape."""

    indexing, formula = "nwcj: nWc j nwc", "pool_max_unsigned"


class PoolingNwcMinOp(WindowOp, name="linalg.pooling_nwc_min"):
    """The smallest element of each window of an NWC input. The second input gives only the window's shape."""

    indexing, formula = "nwcj: nWc j nwc", "pool_min_signed"


class PoolingNwcMinUnsignedOp(WindowOp, name="linalg.pooling_nwc_min_unsigned"):
    """The smallest unsigned integer of each window of an NWC input. The second input gives only the window's shape."""

    indexing, formula = "nwcj: nWc j nwc", "pool_min_unsigned"


class PoolingNcwSumOp(WindowOp, name="linalg.pooling_ncw_sum"):
    """The sum of each window of an NCW input. The second input gives only the window's shape."""

    indexing, formula = "ncwj: ncW j ncw", "pool_add"


class PoolingNcwMaxOp(WindowOp, name="linalg.pooling_ncw_max"):
    """The largest element of each window of an NCW input. The second input gives only the window's shape."""

    indexing, formula = "ncwj: ncW j ncw", "pool_max_signed"


class PoolingNhwcSumOp(WindowOp, name="linalg.pooling_nhwc_sum"):
    """The sum of each window of an NHWC input. The second input gives only the window's shape."""

    indexing, formula = "nhwcij: nHWc ij nhwc", "pool_add"


class PoolingNhwcMaxOp(WindowOp, name="linalg.pooling_nhwc_max"):
    """The largest element of each window of an NHWC input. The second input gives only the window's shape."""

    indexing, formula = "nhwcij: nHWc ij nhwc", "pool_max_signed"


class PoolingNhwcMaxUnsignedOp(WindowOp, name="linalg.pooling_nhwc_max_unsigned"):
    """The largest unsigned integer of each window of an NHWC input. The second input gives only the window's shape."""

    indexing, formula = "nhwcij: nHWc ij nhwc", "pool_max_unsigned"


class PoolingNhwcMinOp(WindowOp, name="linalg.pooling_nhwc_min"):
    """The smallest element of each window of an NHWC input. The second input gives only the window's shape."""

    indexing, formula = "nhwcij: nHWc ij nhwc", "pool_min_signed"


class PoolingNhwcMinUnsignedOp(WindowOp, name="linalg.pooling_nhwc_min_unsigned"):
    """The smallest unsigned integer of each window of an NHWC input. The second input gives only the window's shape."""

    indexing, formula = "nhwcij: nHWc ij nhwc", "pool_min_unsigned"


class PoolingNchwSumOp(WindowOp, name="linalg.pooling_nchw_sum"):
    """The sum of each window of an NCHW input. The second input gives only the window's shape."""

    indexing, formula = "nchwij: ncHW ij nchw", "pool_add"


class PoolingNchwMaxOp(WindowOp, name="linalg.pooling_nchw_max"):
    """The largest element of each window of an NCHW input. The second input gives only the window's shape."""

    indexing, formula = "nchwij: ncHW ij nchw", "pool_max_signed"


class PoolingNdhwcSumOp(WindowOp, name="linalg.pooling_ndhwc_sum"):
    """The sum of each window of an NDHWC input. The second input gives only the window's shape."""

    indexing, formula = "ndhwckij: nDHWc kij ndhwc", "pool_add"


class PoolingNdhwcMaxOp(WindowOp, name="linalg.pooling_ndhwc_max"):
    """The largest element of each window of an NDHWC input. The second input gives only the window's shape."""

    indexing, formula = "ndhwckij: nDHWc kij ndhwc", "pool_max_signed"


class PoolingNdhwcMinOp(WindowOp, name="linalg.pooling_ndhwc_min"):
    """The smallest element of each window of an NDHWC input. The second input gives only the window's shape."""

    indexing, formula = "ndhwckij: nDHWc kij ndhwc", "pool_min_signed"
