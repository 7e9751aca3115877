import pytest
from pydantic import ValidationError

from biokeep.gallery.cards import Card
from support.client import ok, problem, subject_path

VECTORS = {
    "wiegand26": {"118:1603": "BB032180", "123:4567": "BD88EB80", "0:0": "00000040", "255:65535": "7FFFFFC0"},
    "wiegand37": {
        "118:1603": "803B006430",
        "123:4567": "003D811D78",
        "0:0": "0000000008",
        "65535:524287": "7FFFFFFFF8",
    },
    "wiegand35": {
        "118:1603": "C1D80190E0",
        "123:4567": "C1EC0475E0",
        "0:0": "0000000020",
        "4095:1048575": "BFFFFFFFC0",
    },
}


@pytest.mark.parametrize("card_format", VECTORS)
def test_wiegand_frames_equal_the_known_ones(card_format):
    for numbers, frame in VECTORS[card_format].items():
        card = Card.model_validate(f"{card_format}:{numbers}")
        assert card.wiegand() == (bytes.fromhex(frame), int(card_format[-2:]))


@pytest.mark.parametrize(
    "text",
    [
        "256:1",
        "1:65536",
        "wiegand35:4096:1",
        "wiegand35:1:1048576",
        "wiegand37:65536:1",
        "wiegand37:1:524288",
    ],
)
def test_a_number_that_does_not_fit_is_refused(text):
    with pytest.raises(ValidationError, match="does not fit"):
        Card.model_validate(text)


def test_a_card_belongs_to_one_subject_until_it_is_taken_or_they_are_erased(door):
    def give(subject, card):
        return door.api.put(subject_path(subject), json={"cards": [card]})

    for same in ("118:1603", {"format": "wiegand37", "facility": 118, "number": 1603}):
        assert problem(give("bob", same)) == (409, "card_taken")
    assert door.api.names() == ["ada"]
    door.put("ada", cards=[])
    assert ok(give("bob", "118/1603"))["cards"] == [{"format": "wiegand26", "facility": 118, "number": 1603}]
    ok(door.api.delete(subject_path("bob")))
    ok(give("ada", "118:1603"))
    assert problem(give("ada", 1603)) == (422, "invalid_request")


def test_access_is_sealed_disclosed_and_changed_field_by_field(sqlite_door, sqlite_site):
    door = sqlite_door
    door.put(
        "ada", cards=["wiegand35:4001:987654"], groups=["staff", "night-shift"], valid_until="9999-12-31"
    )
    assert door.put("ada", attributes={"a": 1})["groups"] == ["staff", "night-shift"]
    everything = ok(door.api.get(subject_path("ada") + "/everything"))
    assert (everything["cards"][0]["number"], everything["valid_until"][:19]) == (
        987654,
        "9999-12-31T23:59:59",
    )
    assert door.put("ada", valid_until=None)["valid_until"] is None
    assert not any(secret in sqlite_site.stored_bytes() for secret in (b"987654", b"night-shift"))
    groups = ok(door.api.get("/v1/galleries/g/groups"))["groups"]
    assert groups == [{"name": "staff", "members": 1, "doors": ["front"]}]
    assert ok(door.api.get("/v1/galleries/g/groups/night-shift")) == {"subjects": ["ada"], "next": None}
