// This service knows nothing of txwire.
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { EventPattern, Payload, Transport } from '@nestjs/microservices';

@Controller()
class MailController {
  @EventPattern('invoice.created')
  mail(@Payload() invoice: { order: string; cents: number }): void {
    console.log(`Mailed the invoice for order ${invoice.order}: ${invoice.cents} cents`);
  }
}

@Module({ controllers: [MailController] })
class MailerModule {}

const options = { urls: [process.env.AMQP_URL ?? ''], queue: 'mail' };
const app = await NestFactory.createMicroservice(MailerModule, { transport: Transport.RMQ, options });
await app.enableShutdownHooks().listen();
console.log('The mailer is running');
