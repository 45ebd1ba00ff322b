# The extract that postgres.yaml runs.
group: shop
source: postgresql://shop@db/shop?sslmode=disable   # on the private network of the two containers
password_file: /run/secrets/db_password
trail: /var/lib/trailkeep/dirdat/tr
tables: [public.*]
