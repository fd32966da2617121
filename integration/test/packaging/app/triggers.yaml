name: orders
destination: orders
rules:
  - when: body.cents * 2 > 100 && body.lines.exists(line, line.sku.matches("^tea-[0-9]+$"))
    run: { module: review }
  - consume: true
