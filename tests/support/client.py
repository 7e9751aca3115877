"""An HTTP client that knows the API's paths."""

from urllib.parse import quote

import httpx


def subject_path(subject, gallery="g"):
    return f"/v1/galleries/{gallery}/subjects/{quote(subject, safe='')}"


def problem(response):
    """The status and code of a problem document."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


class Client(httpx.Client):
    def __init__(self, url, key, **options):
        self.key = key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Loading the system's certificates takes longer than most tests.
        super().__init__(
            base_url=url, headers=headers, timeout=120, trust_env=False, **{"verify": False} | options
        )

    def with_role(self, role, **rights):
        """This client's connection pool, with another key."""
        issued = ok(self.post("/v1/apikeys", json={"role": role, **rights}))
        return Client(self.base_url, issued["key"], transport=self._transport)

    def gallery(self, name="g", **settings):
        return ok(self.post("/v1/galleries", json={"name": name, **settings}))

    def form(self, path, headers=None, **fields):
        """Bytes go as files, and lists as repeated fields."""
        parts = [
            (name, ("upload", value) if isinstance(value, bytes) else (None, str(value)))
            for name, values in fields.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        return self.post(path, files=parts, headers=headers)

    def enrol(self, subject, gallery="g", **fields):
        return self.form(f"/v1/galleries/{gallery}/enroll", subject=subject, **fields)

    def verify(self, subject, gallery="g", **fields):
        return self.form(f"/v1/galleries/{gallery}/verify", subject=subject, **fields)

    def identify(self, gallery="g", **fields):
        return self.form(f"/v1/galleries/{gallery}/identify", **fields)

    def who(self, gallery="g", **fields):
        return ok(self.identify(gallery, **fields))["match"]

    def names(self, gallery="g"):
        names, after = [], 0
        while after is not None:
            page = ok(self.get(f"/v1/galleries/{gallery}/subjects", params={"after": after, "limit": 1000}))
            names, after = names + [each["subject"] for each in page["subjects"]], page["next"]
        return names
