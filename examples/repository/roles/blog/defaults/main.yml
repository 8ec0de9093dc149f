blog_namespace: blog
blog_image: ghost:5-alpine
blog_replicas: 2
blog_restart: false
