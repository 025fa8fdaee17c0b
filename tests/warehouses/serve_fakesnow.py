"""Serves fakesnow on a free port of 127.0.0.1, prints the port, and ends when its input is closed.

It runs in fakesnow's own environment. Where fakesnow cannot take what Snowflake takes, the mending
is done here, never in the statements that the product sends.
"""

import gc
import gzip
import json
import logging
import os
import re
import shutil
import socket
import sys
import threading
import warnings
from functools import partial
from importlib import import_module

import duckdb
import uvicorn

_connect = duckdb.connect


def connect_without_downloads(*args, config=None, **kwargs):
    return _connect(*args, config={**(config or {}), "autoinstall_known_extensions": False}, **kwargs)


duckdb.connect = connect_without_downloads

server, arrow = import_module("fakesnow.server"), import_module("fakesnow.arrow")

_TEMPORARY = re.compile(r"(create or replace)\s+temporary\s+", re.IGNORECASE)
_DROPPED_COLUMNS = re.compile(r'(?<=drop column )"[^"]+"(?:, "[^"]+")+')
_SWAP = re.compile(r"alter table (\S+) swap with (\S+)")
received = []  # every statement, as it came


def mended(sql):
    if '"app": "dbt"' in sql and "merge into" in sql:  # fakesnow cannot run dbt's, which are only counted
        return "select 1"
    # fakesnow takes a NULL key for a match with the empty side of its outer join.
    sql = sql.replace("DBT_INTERNAL_SOURCE\non ", "DBT_INTERNAL_SOURCE\non DBT_INTERNAL_DEST.rowid >= 0 and ")
    sql = _SWAP.sub(r"create or replace table \1 as select * from \2", sql)  # the other is dropped next
    sql = sql.replace(" ignore grants", "")  # it keeps no grants
    sql = _TEMPORARY.sub(r"\1 ", sql)  # DuckDB has no temporary tables inside a schema
    return _DROPPED_COLUMNS.sub(lambda match: match[0].replace(", ", ", drop column "), sql)


async def query_request(request):
    body = await request.body()
    query = json.loads(gzip.decompress(body) if request.headers.get("Content-Encoding") == "gzip" else body)
    received.append(query["sqlText"])
    query["sqlText"] = mended(query["sqlText"])
    headers = [(name, value) for name, value in request.scope["headers"] if name != b"content-encoding"]

    async def receive():
        return {"type": "http.request", "body": json.dumps(query).encode()}

    return await server.query_request(server.Request({**request.scope, "headers": headers}, receive))


async def login_request(request):
    """fakesnow answers each question about one database from the catalogs of all."""
    wanted = request.query_params.get("databaseName", "").upper()
    everything = server.shared_fs.duck_conn
    for (name,) in everything.sql("show databases").fetchall():
        if name.startswith("DB_") and wanted.startswith("DB_") and name != wanted:
            everything.execute(f"detach {name}")
    return await server.login_request(request)


async def take_received(request):
    statements, received[:] = received[:], []
    return _json_response(statements)


def reply(body, status_code=200):
    data = body.get("data") or {}
    if "token" in data:  # a login, of which connector 5 wants more than fakesnow gives
        data |= {"masterToken": "master", "sessionId": len(server.sessions)}
        data["parameters"].append({"name": "CLIENT_TELEMETRY_ENABLED", "value": False})
    if status_code == 500:  # something that fakesnow cannot do, which no retry would change
        return _json_response(body | {"data": {"sqlState": "0A000"}})
    return _json_response(body, status_code)


_json_response, server.JSONResponse = server.JSONResponse, reply


def timestamps_with_nulls(moments, convert=arrow.timestamp_to_sf_struct):
    """fakesnow puts a NULL in each part of a timestamp, where connector 5 wants it on the whole."""
    parts = convert(moments)
    filled = [part.fill_null(0) for part in parts.flatten()]
    return parts.from_arrays(filled, fields=list(parts.type), mask=parts.field("epoch").is_null())


arrow.timestamp_to_sf_struct = timestamps_with_nulls


def main():
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    gc.freeze()
    routes = [
        server.Route("/session/v1/login-request", login_request, methods=["POST"]),
        server.Route("/queries/v1/query-request", query_request, methods=["POST"]),
        server.Route("/received", take_received),
        *server.routes,
    ]
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(server.Starlette(routes=routes), log_level="critical")
    threading.Thread(target=partial(uvicorn.Server(config).run, [listener]), daemon=True).start()
    print(listener.getsockname()[1], flush=True)
    try:
        sys.stdin.read()
    finally:
        shutil.rmtree(server.stage.LOCAL_BUCKET_PATH)
        os._exit(0)


if __name__ == "__main__":
    main()
