from dataclasses import replace

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.store.actor import Actor, Role
from shiftwatch.core.store.roles import give_others, give_role, roles_in
from tests.builders import shiftwatch


def test_people_keep_all_rights_until_they_get_a_role(opened):
    assert roles_in(opened.home).of("anyone@example.org") is Role.ADMINISTRATOR
    listed = shiftwatch("people", "Grader@Example.org", "--role=grader", "--others=viewer", "--json")
    assert [(each["name"], each["role"]) for each in listed] == [
        ("Grader@Example.org", "grader"),
        ("Everyone else", "viewer"),
    ]
    assert roles_in(opened.home).of("grader@example.org") is Role.GRADER and len(opened.trail()) == 2
    give_role(opened, "grader@example.org", None)
    assert roles_in(opened.home).of("grader@example.org") is Role.VIEWER


def test_an_administrator_cannot_lock_themselves_out(opened):
    acting = replace(opened, actor=Actor("admin@example.org", is_person=True))
    for change in (
        lambda: give_others(acting, Role.VIEWER),
        lambda: give_role(acting, "Admin@example.org", Role.NONE),
    ):
        with pytest.raises(InputError, match="your own right"):
            change()
    give_role(acting, "admin@example.org", Role.ADMINISTRATOR)
    give_others(acting, Role.NONE)
    assert roles_in(opened.home).of("admin@example.org") is Role.ADMINISTRATOR


def test_a_name_that_was_copied_from_the_screen_is_the_same_person(opened):
    give_role(opened, "ben\u2060@\u2060example.org", Role.NONE)
    assert roles_in(opened.home).of("ben@example.org") is Role.NONE
