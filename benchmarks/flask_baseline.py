"""The least that a Flask server can do for an answer: one durable insert, and a fixed reply."""

import os

from flask import Flask, Response, jsonify, request
from sqlalchemy import Column, Integer, MetaData, Table, Text, event

from benchmarks.database_scaling import open_engine

app, engine = Flask(__name__), open_engine(os.environ["DATABASE_URL"])
answers = Table("answers", MetaData(), Column("id", Integer, primary_key=True), Column("record", Text))
if engine.name == "sqlite":
    event.listen(
        engine, "connect", lambda raw, _: raw.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    )
answers.create(engine, checkfirst=True)
ADD = answers.insert()


@app.post("/answer")
def store_answer() -> Response:
    with engine.begin() as connection:
        connection.execute(ADD, {"record": request.get_data(as_text=True)})
    return jsonify(position=0, html='name="rating"', ended=False)
