import pytest

from engine.notes.tokens import tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("K 6.6, HCO3 13, and Cr 2.7.", "K 6.6 , HCO3 13 , and Cr 2.7 ."),
        ("She can't and cannot; the patient's son didn't.", "She ca n't and can not ; the patient 's son did n't ."),
        ("s/p x-ray (BP 120/80) at 10:30...", "s/p x-ray ( BP 120/80 ) at 10:30 ..."),
        ("Dr. O'Neil gave .5 mg b.i.d. and 1,000 units", "Dr. O'Neil gave .5 mg b.i.d. and 1,000 units"),
        ("to [**Hospital1 18**] on [**2101-10-20**].", "to Hospital1 on 2101-10-20 ."),
        ("[**First Name4 (NamePattern1) 46**] [**Last Name (NamePattern1) ****], [** **]", "First Last ,"),
        ("Mr. ___ had 50 µg", "Mr. ___ had 50 µg"),
        ("[** never closed", "[ * * never closed"),
    ],
)
def test_tokens(text, expected):
    assert [token for token, _, _ in tokens(text)] == expected.split()


def test_a_mark_stands_on_all_its_characters():
    assert list(tokens("at [**Hospital1 18**]")) == [("at", 0, 2), ("Hospital1", 3, 21)]
