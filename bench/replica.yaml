group: replica
maps:
  - source: SHOP.ORDERS
    target: orders
