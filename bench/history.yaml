group: history
maps:
  - source: SHOP.ORDERS
    target: orders_log
    insertallrecords: true
    colmap:
      op: "@GETENV('GGHEADER', 'OPTYPE')"
      image: "@GETENV('GGHEADER', 'BEFOREAFTERINDICATOR')"
      csn: "@GETENV('TRANSACTION', 'CSN')"
      committed_at: "@GETENV('GGHEADER', 'COMMITTIMESTAMP')"
