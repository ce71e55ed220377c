from contextlib import contextmanager

import pytest


@contextmanager
def briefly():
    """XLA compiles seven times as fast, and its code is four times as slow: for jobs of under 1,500 steps."""
    from jax._src import compiler

    get_options = compiler.get_compile_options

    def get_quick_options(*arguments, **keywords):
        options = get_options(*arguments, **keywords)
        options.env_option_overrides = [
            *options.env_option_overrides,
            ("xla_backend_optimization_level", 0),
            ("xla_cpu_use_fusion_emitters", False),
        ]
        return options

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiler, "get_compile_options", get_quick_options)
        yield
