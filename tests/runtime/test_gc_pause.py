import gc

import pytest

from treecraft.runtime.gc_pause import pause_gc


def test_pause_gc_enables_collector_only_after_outer_block_when_block_raises():
    def raise_after_inner_pause():
        with pause_gc():
            with pause_gc():
                pass
            raise KeyError(gc.isenabled())

    with pytest.raises(KeyError, match="False"):
        raise_after_inner_pause()
    assert gc.isenabled()
