group: managed
maps:
  - source: SHOP.ORDERS
    history: audit.orders
