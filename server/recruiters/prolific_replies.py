"""The fields of Prolific's replies that are used. Parsing drops all others, including IP addresses and demographics."""

from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

ResourceId = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,64}$")]  # safe in a URL path
Cents = Annotated[int, BeforeValidator(lambda value: round(value) if isinstance(value, float) else value)]
Status = Annotated[str, AfterValidator(lambda text: text.upper().replace("_", " "))]
Result = TypeVar("Result")

UNPUBLISHED, PUBLISHING, ACTIVE, PAUSED = "UNPUBLISHED", "PUBLISHING", "ACTIVE", "PAUSED"
AWAITING_REVIEW, APPROVED = "AWAITING REVIEW", "APPROVED"
FINISHED_STATUSES = (APPROVED, "PARTIALLY APPROVED", AWAITING_REVIEW)
IN_PROGRESS_STATUSES = (ACTIVE, "RESERVED")
ABANDONED_STATUSES = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")


class Page(BaseModel, Generic[Result]):
    results: list[Result]


class TitledResource(BaseModel):
    """A workspace or a project."""

    id: ResourceId
    title: str


class Balance(BaseModel):
    currency_code: str
    available_balance: Cents


class CompletionCode(BaseModel):
    code: str | None = None


class StudySummary(BaseModel):
    id: ResourceId
    internal_name: str | None = None


class RemoteStudy(StudySummary):
    name: str
    status: Status
    external_study_url: str
    total_available_places: int
    places_taken: int = 0
    estimated_completion_time: int
    reward: Cents
    total_cost: Cents
    completion_codes: list[CompletionCode] = []

    @property
    def codes(self) -> list[str]:
        return [entry.code for entry in self.completion_codes if entry.code]


class Submission(BaseModel):
    participant_id: str
    id: str
    status: Status
    # Documented as nullable. It is required, because a default of [] would report a paid bonus as missing.
    bonus_payments: Annotated[list[Cents], BeforeValidator(lambda value: [] if value is None else value)]


class PageMetadata(BaseModel):
    count: int  # of the rows on all pages


class SubmissionPage(Page[Submission]):
    meta: PageMetadata


class BonusQuote(BaseModel):
    id: ResourceId
    amount: Cents
    total_amount: Cents
