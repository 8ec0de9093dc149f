shop_name: shop
db: {engine: sql}
