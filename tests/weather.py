"""Made-up weather files, and a server that speaks the Climate Data Store's protocol."""

import json
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from servers import Handler

KEY = "0123-secret-key"


def analytic(latitude, longitude):
    return 280 - 0.5 * latitude + 5 * np.sin(np.radians(3 * longitude))


def made_up(times, latitude, longitude, variable="t2m", time_name="valid_time"):
    times = pd.DatetimeIndex(times)
    daily = np.sin(times.day + times.hour).to_numpy()[:, None, None] * latitude[:, None] / 20
    values = (analytic(latitude[:, None], longitude) + daily).astype(np.float32)
    axes = {time_name: times, "latitude": latitude, "longitude": longitude}
    return xr.Dataset({variable: (tuple(axes), values, {"units": "K"})}, axes)


def netcdf(request, area=None, **options):
    north, west, south, east = area or request["area"]
    parts = product(*(request[name] for name in ("year", "month", "day", "time")))
    times = ["{}-{}-{}T{}".format(*part) for part in parts]
    dataset = made_up(times, np.linspace(north, south, 21), np.linspace(west, east, 31), **options)
    with tempfile.TemporaryDirectory() as folder:
        dataset.to_netcdf(Path(folder) / "data.nc")
        return (Path(folder) / "data.nc").read_bytes()


def climate_data_store(make=netcdf, refuse=lambda request: None, cut=False, status=None, down=None):
    """`refuse` gives a (status, title) for a request to turn down. `.requests` records them all.

    `status` gives the state of a job by its number, and `down` whether a path is out of service.
    """
    status = status or (lambda job: "successful")

    class Store(Handler):
        requests = []  # noqa: RUF012

        def json(self, body, status=200):
            self.reply(status, json.dumps(body).encode())

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            self.requests.append(request)
            token = self.headers["PRIVATE-TOKEN"]
            refusal = refuse(request) if token == KEY else (401, "Authentication failed")
            if refusal:
                return self.json({"title": refusal[1], "detail": f"token {token}"}, refusal[0])
            job = f"http://{self.headers['Host']}/jobs/{len(self.requests) - 1}"
            self.json({"links": [{"rel": "monitor", "href": job}]})

        def do_GET(self):
            parts = self.path.partition("?")[0].removeprefix("/retrieve/v1").strip("/").split("/")
            if down and (fault := down(parts[-1])):
                return self.reply(503, b"") if fault == "503" else None
            if parts[0] != "jobs":
                return self.json({"messages": [], "id": parts[-1]})
            state = status(int(parts[1]))
            if state == "expired":
                return self.json({"title": "results expired"}, 404)
            if len(parts) == 2:
                link = {"rel": "self", "href": f"http://{self.headers['Host']}/jobs/{parts[1]}"}
                return self.json({"status": state, "jobID": parts[1], "links": [link]})
            if state == "rejected":
                reason = "Number queued requests for this dataset is temporarily limited."
                return self.json({"title": "The job has been rejected", "traceback": reason}, 400)
            content = make(self.requests[int(parts[1])])
            if parts[2] == "results":
                href = f"http://{self.headers['Host']}/jobs/{parts[1]}/file"
                return self.json({"asset": {"value": {"href": href, "file:size": len(content)}}})
            self.reply(200, content[: len(content) // 2] if cut else content, len(content))

        do_HEAD = do_GET

    return Store
