"""Every failure that corpusmill can explain. Messages name the cause and the cure."""


class CorpusmillError(Exception):
    """The root of our exceptions. The message holds no corpus text and no password."""


class UsageError(CorpusmillError):
    """The request cannot work as given; the command line exits with status 2."""


class InputError(UsageError):
    """An input file is missing, unreadable or ambiguous."""


class MissingColumnError(InputError):
    """A table has no column of the name asked for."""


class OutputError(UsageError):
    """The output cannot be written where, or in the format that, it was asked for."""


class ModelError(UsageError):
    """A model cannot be found or loaded."""


class LanguageError(UsageError):
    """A language is unknown, or the model does not serve it."""


class DeviceError(UsageError):
    """A device is absent, or cannot run at the precision asked for."""


class UnknownJobError(UsageError):
    """No job in the store has this id."""


class NonFiniteScoreError(CorpusmillError):
    """The model's arithmetic overflowed."""

    def __str__(self) -> str:
        return (
            "The model's scores are not finite. Use --precision bf16 or fp32; "
            "if they overflow there too, the checkpoint is damaged."
        )


class BrokerError(CorpusmillError):
    """Redis cannot be reached or refuses us."""


class StoreError(CorpusmillError):
    """The store cannot be used, or is not the one that the workers see."""


class DamagedRecordError(StoreError):
    """A file in the store fails its checksum."""


class DamagedResultError(DamagedRecordError):
    """A result is lost, and resuming the job will make it again."""


class ChunkError(CorpusmillError):
    """A chunk fails, and no single line is to blame."""

    def __init__(self, message: str, detail: str) -> None:
        super().__init__(message)
        self.detail = detail  # May quote corpus text, so it goes to the store and not to logs.


class IncompleteJobError(CorpusmillError):
    """The job failed, was cancelled or is still running."""


def how_to_install(extra: str) -> str:
    return f"In corpusmill's clone, run: pip install '.[{extra}]'"
