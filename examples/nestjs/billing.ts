import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import type { Message } from '@txwire/core';
import { CurrentTransaction, nestPackets, Subscribe, TxwireModule } from '@txwire/nestjs';
import { mysql } from '@txwire/store-mysql';
import { createConnection, type PoolConnection } from 'mysql2/promise';

const { AMQP_URL = '', MYSQL_URL = '' } = process.env;

interface Invoice {
  order: string;
  cents: number;
}

@Injectable()
class Invoices implements OnModuleInit {
  constructor(private readonly current: CurrentTransaction<{ shop: Invoice; mail: Invoice }, PoolConnection>) {}

  async onModuleInit(): Promise<void> {
    const connection = await createConnection(MYSQL_URL);
    await connection.query('create table if not exists invoices (order_id text, cents int)');
    await connection.end();
  }

  /** Nothing passes it a transaction: it finds its caller's. */
  async create(invoice: Invoice): Promise<void> {
    await this.current.db.query('insert into invoices values (?, ?)', [invoice.order, invoice.cents]);
    await this.current.send('shop', invoice, { type: 'invoice.created' });
    await this.current.send('mail', invoice, { type: 'invoice.created' });
  }
}

@Injectable()
class OrderHandlers {
  constructor(private readonly invoices: Invoices) {}

  @Subscribe('billing', 'order.placed')
  placed({ body }: Message<{ id: string; cents: number }>): Promise<void> {
    return this.invoices.create({ order: body.id, cents: body.cents });
  }
}

@Module({
  imports: [
    TxwireModule.forRoot({
      name: 'billing',
      store: mysql(MYSQL_URL),
      broker: rabbitmq(AMQP_URL),
      // The mailer still runs on @nestjs/microservices.
      destinations: { mail: { envelope: nestPackets } },
    }),
  ],
  providers: [Invoices, OrderHandlers],
})
class BillingModule {}

(await NestFactory.createApplicationContext(BillingModule)).enableShutdownHooks();
console.log('Billing is running');
