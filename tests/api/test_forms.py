from hypothesis import given, settings
from hypothesis import strategies as st

from biokeep.api.parsing import _parts

AWKWARD = st.sampled_from([b"\r", b"\n", b"\r\n", b"-", b"--", b"x", b"\r\n--edg", b"\n--edgeX", b"\xff" * 9])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(AWKWARD, max_size=6).map(b"".join), min_size=1, max_size=4))
def test_files_come_out_of_a_form_as_they_went_in(files):
    head = b'--edge\r\nContent-Disposition: form-data; name="record"; filename="a"\r\n\r\n'
    form = b"".join(head + content + b"\r\n" for content in files) + b"--edge--\r\n"
    assert [content for _, content in _parts(form, "edge")] == files
