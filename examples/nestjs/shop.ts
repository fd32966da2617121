import { Body, ConflictException, Controller, Get, Injectable, Module, Post } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ClsPluginTransactional, Transactional, TransactionHost } from '@nestjs-cls/transactional';
import { TransactionalAdapterTypeOrm } from '@nestjs-cls/transactional-adapter-typeorm';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import type { Message } from '@txwire/core';
import { CurrentTransaction, Subscribe, TxwireHealthIndicator, TxwireModule, withTxwire } from '@txwire/nestjs';
import { postgres, typeorm } from '@txwire/store-postgres';
import { ClsModule } from 'nestjs-cls';
import { Column, DataSource, Entity, PrimaryColumn } from 'typeorm';

const { AMQP_URL = '', POSTGRES_URL = '', PORT = '3000' } = process.env;
const UNIQUE_VIOLATION = '23505';

@Entity('orders')
class Order {
  @PrimaryColumn() id!: string;
  @Column() cents!: number;
  @Column({ default: 'placed' }) state!: string;
}

@Injectable()
class Orders {
  constructor(
    private readonly host: TransactionHost<TransactionalAdapterTypeOrm>,
    private readonly current: CurrentTransaction,
  ) {}

  /** The message and the row commit together, or neither does. */
  @Transactional()
  async place(id: string, cents: number): Promise<void> {
    await this.current.send('billing', { id, cents }, { type: 'order.placed', key: id });
    await this.host.tx.insert(Order, { id, cents }).catch((error) => {
      throw error.code === UNIQUE_VIOLATION ? new ConflictException() : error;
    });
  }

  /** In a handler, `host.tx` is the transaction that also records the message as handled. */
  @Subscribe('shop', 'invoice.created')
  async invoiced({ body }: Message<{ order: string }>): Promise<void> {
    await this.host.tx.update(Order, { id: body.order }, { state: 'invoiced' });
  }

  list(): Promise<Order[]> {
    return this.host.tx.find(Order, { order: { id: 'asc' } });
  }
}

@Controller()
class ShopController {
  constructor(
    private readonly orders: Orders,
    private readonly health: TxwireHealthIndicator,
  ) {}

  @Post('orders')
  place(@Body('id') id: string, @Body('cents') cents: number) {
    return this.orders.place(id, cents);
  }

  @Get('orders')
  list() {
    return this.orders.list();
  }

  @Get('ready')
  ready() {
    return this.health.isReady();
  }
}

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', url: POSTGRES_URL, entities: [Order], synchronize: true }),
    ClsModule.forRoot({
      plugins: [
        new ClsPluginTransactional({
          adapter: withTxwire(new TransactionalAdapterTypeOrm({ dataSourceToken: DataSource })),
        }),
      ],
    }),
    TxwireModule.forRootAsync({
      inject: [DataSource, TransactionHost],
      useFactory: (dataSource: DataSource, transactionHost: TransactionHost) => ({
        name: 'shop',
        store: postgres(POSTGRES_URL, { orm: typeorm(dataSource) }),
        broker: rabbitmq(AMQP_URL),
        transactionHost,
      }),
    }),
  ],
  controllers: [ShopController],
  providers: [Orders],
})
class ShopModule {}

const app = await NestFactory.create(ShopModule);
await app.enableShutdownHooks().listen(PORT, '127.0.0.1');
console.log(`The shop is at ${await app.getUrl()}`);
