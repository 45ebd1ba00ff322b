# Three ways to keep one source, all written in the same commit.
group: orders
trail: /u01/ogg/dirdat/tr
target: postgresql://trailkeep@db.example.com/warehouse   # the password goes in ~/.pgpass
state_dir: /var/lib/trailkeep
maps:
  # Managed history: trailkeep creates these tables, and evolves them with the source.
  - source: SHOP.*
    history: audit.*

  # A replica: updates and deletes by key.
  - source: SHOP.ORDERS
    target: staging.orders
    keycols: [id]

  # History in a table of your own. `trailkeep ddl` prints one that fits.
  - source: SHOP.ORDERS
    target: dw.orders_log
    insertallrecords: true
    get: [updatebefores]
    colmap:
      op: "@GETENV('GGHEADER', 'OPTYPE')"
      image: "@GETENV('GGHEADER', 'BEFOREAFTERINDICATOR')"
      committed_at: "@GETENV('GGHEADER', 'COMMITTIMESTAMP')"
      changed_by: "@TOKEN('TKN-USER')"
