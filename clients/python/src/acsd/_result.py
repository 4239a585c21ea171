"""The ACS result envelope, and the denies that the client makes by itself."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from ._json import encode
from ._transport import Answer

Decision = Literal["allow", "warn", "transform", "escalate", "deny"]


@dataclass(frozen=True)
class Result:
    """A verdict and what ties it to the audit record."""

    envelope: dict[str, Any]
    decision_id: str | None = None
    revision: str | None = None
    error: BaseException | None = None
    """Why the client denied by itself, if it did."""

    @property
    def verdict(self) -> dict[str, Any]:
        """The whole verdict, with any ``evidence`` and ``result_labels``."""
        return dict(self.envelope["verdict"])

    @property
    def decision(self) -> Decision:
        decision: Decision = self.envelope["verdict"]["decision"]
        return decision

    @property
    def reason(self) -> str | None:
        return self.verdict.get("reason")

    @property
    def message(self) -> str | None:
        return self.verdict.get("message")

    @property
    def permits(self) -> bool:
        """Whether the action may go ahead exactly as it was proposed."""
        return self.decision in ("allow", "warn")

    @property
    def unbound(self) -> bool:
        """Whether the manifest has no policy for the checkpoint. No policy can give this reason."""
        return self.reason == "runtime_error:intervention_point_unknown"

    @property
    def raw(self) -> str:
        """The envelope as JSON, which ``acsd approve`` reads."""
        return encode(self.envelope)

    def __bool__(self) -> bool:
        """Keep ``if client.decide(...)`` from passing a deny."""
        return self.permits

    def __repr__(self) -> str:
        return f"Result(decision={self.decision!r}, reason={self.reason!r}, error={self.error!r})"


def read_result(answer: Answer, envelope: Any, mode: str = "enforce") -> Result:
    """Read one envelope of an answer, and believe only what acsd could have said."""
    verdict = envelope.get("verdict") if isinstance(envelope, dict) else None
    if (
        not isinstance(verdict, dict)
        or verdict.get("decision") not in get_args(Decision)
        or not all(isinstance(verdict.get(name), str | None) for name in ("reason", "message"))
    ):
        return no_verdict(nonsense(answer, "a verdict"))
    if answer.status != 200 and verdict["decision"] != "deny":
        return no_verdict(nonsense(answer, "a deny, as that status requires"))
    if verdict["decision"] == "transform" and mode != "evaluate_only" and "transformed_policy_target" not in envelope:
        return no_verdict(nonsense(answer, "a transform with a target"))
    return Result(envelope, answer.headers.get("ACS-Decision-Id"), answer.headers.get("ACS-Policy-Revision"))


def nonsense(answer: Answer, wanted: str) -> OSError:
    return OSError(f"the answer from acsd (status {answer.status}) is not {wanted}")


def denied(reason: str, message: str, error: BaseException | None = None) -> Result:
    verdict = {"decision": "deny", "reason": f"runtime_error:{reason}", "message": message}
    return Result({"verdict": verdict}, error=error)


def no_verdict(cause: BaseException) -> Result:
    """The cause stays out of the message, which a model may read."""
    return denied("policy_invocation_failed", "acsd gave no verdict", cause)


def not_json(cause: BaseException) -> Result:
    return denied("request_invalid", "the action cannot be written as JSON", cause)
