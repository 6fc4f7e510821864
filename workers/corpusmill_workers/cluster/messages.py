"""The two Celery messages. Either may be lost or repeated without harm."""

from corpusmill_workers.cluster.ledger import Ledger
from corpusmill_workers.errors import BrokerError
from corpusmill_workers.jobs.spec import AGGREGATE


def task_name(queue: str) -> str:
    return f"corpusmill.{queue}"


def send_tickets(ledger: Ledger, queue: str) -> None:
    """Make sure that there is a message for each ready chunk, up to a bound."""
    for _ in range(ledger.tickets_wanted(queue)):
        _send(ledger, queue)


def nudge(ledger: Ledger, job: str) -> None:
    """Ask the aggregator to advance a job now, rather than at its next sweep."""
    if ledger.mark_nudged(job):
        _send(ledger, AGGREGATE, job)


def _send(ledger: Ledger, queue: str, *arguments: str) -> None:
    from kombu.exceptions import OperationalError

    try:
        ledger.broker.app.send_task(task_name(queue), arguments, queue=queue, retry=False)
    except OperationalError as error:
        raise BrokerError(f"Cannot send to the broker {ledger.broker.location}.") from error
