"""Random programs through random pipelines. For a long search: `python -m property.fuzzer --help`, in test/."""
