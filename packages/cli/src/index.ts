export { type DashboardHandler, type DashboardOptions, dashboard } from './dashboard/handler.ts';
