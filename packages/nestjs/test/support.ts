import 'reflect-metadata';

/** Applies decorators to methods as TypeScript's `experimentalDecorators` would. */
export function decorate(type, methods: Record<string, MethodDecorator | MethodDecorator[]>) {
  for (const [name, decorators] of Object.entries(methods))
    for (const decorator of [decorators].flat())
      decorator(type.prototype, name, Object.getOwnPropertyDescriptor(type.prototype, name));
  return type;
}
