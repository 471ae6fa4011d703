from hypothesis import settings

# Property tests generate the same examples on every run, and no test depends on timing.
settings.register_profile("deterministic", derandomize=True, deadline=None, database=None)
settings.load_profile("deterministic")
