# The smallest group: the history of every table in one schema, in a SQLite file.
group: demo
trail: dirdat/tr
target: sqlite:history.db
maps:
  - source: SHOP.*
    history: "*"
