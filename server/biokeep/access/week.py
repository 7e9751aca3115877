"""When a schedule is open. Its times are those on the wall, so 08:00 stays 08:00 when the clocks change."""

from datetime import date, datetime, timedelta
from functools import cache
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, model_validator

from biokeep.gallery.values import Model

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday"]

_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9]"
_zones = cache(available_timezones)


def _known_zone(name: str) -> str:
    # `localtime` would differ from one server to the next.
    if name == "localtime" or name not in _zones():
        raise ValueError("must be an IANA time zone, such as Europe/London")
    return name


class Period(Model):
    days: list[Day] = Field(min_length=1, max_length=8)
    """The days on which it starts. A holiday is `holiday`, and not its day of the week."""
    start: str = Field(pattern=f"^{_TIME}$", examples=["08:00"])
    end: str = Field(pattern=f"^({_TIME}|24:00)$", examples=["18:00"])
    """The first minute outside the period. Before `start`, it is on the next day."""

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("`start` and `end` must differ; a whole day is 00:00 to 24:00")
        return self

    def holds(self, yesterday: Day, today: Day, time: str) -> bool:
        if self.start < self.end:
            return today in self.days and self.start <= time < self.end
        return (today in self.days and time >= self.start) or (yesterday in self.days and time < self.end)


class Schedule(Model):
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field(examples=["Europe/London"])
    periods: list[Period] = Field(max_length=100)
    holidays: list[date] = Field(default_factory=list, max_length=1000)

    def is_open(self, moment: datetime) -> bool:
        local = moment.astimezone(ZoneInfo(self.time_zone))
        yesterday, today = self._day(local.date() - timedelta(days=1)), self._day(local.date())
        return any(period.holds(yesterday, today, f"{local:%H:%M}") for period in self.periods)

    def _day(self, day: date) -> Day:
        return "holiday" if day in self.holidays else get_args(Day)[day.weekday()]
