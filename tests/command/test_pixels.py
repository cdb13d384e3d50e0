"""Text keeps its ink, and transparent colour stays hidden."""
# SPDX-License-Identifier: LGPL-2.1-or-later

from command import FILTERS, KINDS, Case, for_each, lavfi

STROKES = "color=s=144x72:d=0.04,format=yuv420p,geq='if(lt(mod(X,7),2)*lt(mod(Y,14),9),16,235)':128:128"
DISC = "color=s=96x96:d=0.04,format=yuva420p,geq=128:128:128:a='255*lt(hypot(X-48,Y-48),30)'"


class Pixels(Case):
    @for_each(FILTERS, KINDS)
    def test_shrunk_text_keeps_its_ink(self, scaler, kind):
        before = self.video(lavfi(STROKES)).planes()[0]
        after = self.video(f"{lavfi(STROKES, kind)} -vf {scaler}w=48:h=24").planes()[0]
        self.assert_close((235 - after).mean() / (235 - before).mean(), 1, 0.02)

    @for_each(FILTERS, ["yuva420p", "rgba"], [48, 96], [0, 1])
    def test_grey_with_a_shape_in_its_alpha_stays_grey(self, scaler, pixel_format, side, sharpen):
        filters = f"{scaler}w={side}:h={side}:sharpen={sharpen},format={pixel_format}"
        video = self.video(f"{lavfi(DISC, f'format={pixel_format}')} -vf {filters}", "rgba")
        # swscale makes this grey 130, or without its assembly 129.
        self.assert_close(video.planes(), self.video(lavfi(DISC), "rgba").shown()[0, 0], 0)
