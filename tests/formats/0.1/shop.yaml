group: shop
trail: dirdat/tr
maps:
  - {source: public.item, history: h_item}
  - {source: public.item, target: item, existing_rows: replace, reperror: {default: discard}}
  - {source: public.paper, target: paper}
