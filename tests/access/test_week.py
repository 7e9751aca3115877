from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from biokeep.access.week import Schedule


def schedule(days, start, end, zone="Europe/Berlin", **more):
    return Schedule(time_zone=zone, periods=[{"days": days, "start": start, "end": end}], **more)


def spans(schedule, first_day, days=3):
    """Each opening and closing, in UTC."""
    start = datetime.fromisoformat(first_day).replace(tzinfo=UTC)
    minutes = [start + timedelta(minutes=number) for number in range(days * 1440)]
    before = timedelta(minutes=1)
    return [f"{at:%a %H:%M}" for at in minutes if schedule.is_open(at) != schedule.is_open(at - before)]


@pytest.mark.parametrize(
    ("days", "start", "end", "first_day", "expected"),
    [
        (["sat"], "22:00", "06:00", "2027-01-08", ["Sat 21:00", "Sun 05:00"]),
        (["sun"], "22:00", "06:00", "2027-01-09", ["Sun 21:00", "Mon 05:00"]),
        (["sat"], "22:00", "00:00", "2027-01-08", ["Sat 21:00", "Sat 23:00"]),
        (["sat", "sun"], "00:00", "24:00", "2027-01-08", ["Fri 23:00", "Sun 23:00"]),
        # The clocks go forward on 28 March, and back on 31 October.
        (["sat"], "22:00", "06:00", "2027-03-27", ["Sat 21:00", "Sun 04:00"]),
        (["sat"], "22:00", "06:00", "2027-10-30", ["Sat 20:00", "Sun 05:00"]),
        (
            ["sat", "sun"],
            "08:00",
            "18:00",
            "2027-03-27",
            ["Sat 07:00", "Sat 17:00", "Sun 06:00", "Sun 16:00"],
        ),
        (["sun"], "02:30", "04:00", "2027-03-27", ["Sun 01:00", "Sun 02:00"]),
        (["sun"], "02:00", "02:30", "2027-10-30", ["Sun 00:00", "Sun 00:30", "Sun 01:00", "Sun 01:30"]),
    ],
)
def test_periods_follow_the_wall_clock(days, start, end, first_day, expected):
    assert spans(schedule(days, start, end), first_day) == expected


def test_the_day_is_the_local_one():
    assert spans(schedule(["mon"], "08:00", "09:00", "Pacific/Auckland"), "2027-01-09") == [
        "Sun 19:00",
        "Sun 20:00",
    ]


def test_a_holiday_replaces_its_weekday_but_the_shift_of_the_eve_runs_out():
    nights = schedule(["thu", "fri"], "22:00", "06:00", "UTC", holidays=["2027-01-01"])
    assert spans(nights, "2026-12-31") == ["Thu 22:00", "Fri 06:00"]
    special = schedule(["holiday"], "10:00", "12:00", "UTC", holidays=["2027-01-01"])
    assert spans(special, "2026-12-31") == ["Fri 10:00", "Fri 12:00"]


@pytest.mark.parametrize(
    ("start", "end", "zone"),
    [("08:00", "08:00", "UTC"), ("8:00", "09:00", "UTC"), ("08:00", "09:00", "Berlin")],
)
def test_what_could_be_misread_is_refused(start, end, zone):
    with pytest.raises(ValidationError):
        schedule(["mon"], start, end, zone)
