openapi: 3.1.0
info: { title: Bookshop, version: "1" }
servers: [{ url: / }]
security: [{ token: [] }]
paths:
  /books:
    get:
      summary: List the books in stock
      tags: [books]
      parameters: [{ name: page, in: query, schema: { type: integer } }]
      responses:
        200:
          description: One page
          content:
            application/json:
              schema:
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Book" } }
                  next_page: { type: [integer, "null"] }
  /books/{id}:
    get:
      summary: Get a book
      tags: [books]
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses:
        200:
          description: The book
          content: { application/json: { schema: { $ref: "#/components/schemas/Book" } } }
  /orders:
    post:
      summary: Order a book
      tags: [orders]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [bookId]
              properties: { bookId: { type: integer }, quantity: { type: integer, default: 1 } }
      responses:
        201:
          description: The order
          content:
            application/json:
              schema:
                required: [bookId, quantity, total]
                properties: { bookId: { type: integer }, quantity: { type: integer }, total: { type: integer } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  schemas:
    Book:
      required: [id, title, price]
      properties: { id: { type: integer }, title: { type: string }, price: { type: integer } }
